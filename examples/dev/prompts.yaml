name: acme/dev
version: 1.0.0
description: Prompts for everyday programming
license: Apache-2.0
keywords: [code-review, git, testing, documentation, sql]
