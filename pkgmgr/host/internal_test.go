package host

// EscapeLiteralPlaceholders is exported for the external tests.
var EscapeLiteralPlaceholders = (*Host).escapeLiteralPlaceholders
