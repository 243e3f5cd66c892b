package prompt

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// mimeTypes replaces package mime, whose results depend on the machine.
var mimeTypes = map[string]string{
	".gif":  "image/gif",
	".jpeg": "image/jpeg",
	".jpg":  "image/jpeg",
	".png":  "image/png",
	".svg":  "image/svg+xml",
	".webp": "image/webp",

	".aac":  "audio/aac",
	".flac": "audio/flac",
	".m4a":  "audio/mp4",
	".mp3":  "audio/mpeg",
	".ogg":  "audio/ogg",
	".wav":  "audio/wav",

	".json": "application/json",
	".pdf":  "application/pdf",
	".sql":  "application/sql",
	".toml": "application/toml",
	".xml":  "application/xml",
	".yaml": "application/yaml",
	".yml":  "application/yaml",

	".css":  "text/css",
	".csv":  "text/csv",
	".diff": "text/x-diff",
	".go":   "text/x-go",
	".html": "text/html",
	".java": "text/x-java",
	".js":   "text/javascript",
	".md":   "text/markdown",
	".py":   "text/x-python",
	".rs":   "text/x-rust",
	".sh":   "text/x-shellscript",
	".ts":   "text/x-typescript",
}

func getMIMEType(name string) string { return mimeTypes[strings.ToLower(path.Ext(name))] }

// acceptsFile reports whether a file of this name can be a message of kind k.
func (k Kind) acceptsFile(name string) bool {
	return k == Resource || strings.HasPrefix(getMIMEType(name), string(k)+"/")
}

func (k Kind) listExtensions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(mimeTypes)), func(ext string) bool { return !k.acceptsFile(ext) })
}
