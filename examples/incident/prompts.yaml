name: acme/incident
version: 1.2.0
description: Incident response prompts
license: Apache-2.0
keywords: [incident, on-call, operations]
dependencies:
  acme/style: ^1.0
