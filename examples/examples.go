// Package examples holds three prompt packages: acme/style, acme/incident and acme/dev.
package examples

import "embed"

// FS has one directory for each package: style, incident and dev.
//
//go:embed all:style all:incident all:dev
var FS embed.FS
