package schema

import "time"

// Resource limits, checked before the memory is allocated.
const (
	MaxPackageBytes  = 64 << 20
	MaxPackageFiles  = 10_000
	MaxPromptBytes   = 1 << 20
	MaxManifestBytes = 1 << 20 // also the user's config, and a case's header
	MaxLockBytes     = 8 << 20
	MaxResultBytes   = 8 << 20
	MaxRenderTime    = time.Second
	MaxIncludeDepth  = 16
	MaxGraphPackages = 5_000
)
