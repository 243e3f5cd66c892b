name: acme/style
version: 1.0.0
description: A house style for writing, to include in other prompts
license: Apache-2.0
keywords: [style, writing, tone]
