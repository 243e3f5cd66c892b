# The prompts that the MCP conformance suite asks for by name.
name: ci/conformance
