name: acme/kit
version: 1.0.0
description: For tests
files: [commands, prompts, skills]
