package exportstate

import (
	"bytes"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A marker is the block of comment lines in a file that format 1 exported. The first line has the
// digest of the rest of the file. Each further line has the digest and the escaped name of a supporting file.
const (
	markerPrefix   = "# Exported by prompts from "
	fileLinePrefix = "# With "
)

var getMarkerPattern = schema.CompileLazily(`(?m)^` + markerPrefix + `(.*), (sha256:[0-9a-f]{64})\. Do not edit\.\n((?:` + fileLinePrefix + `sha256:[0-9a-f]{64} .*\n)*)`)

// ComputeMarkerDigest returns the digest that a marker has for a supporting file.
func ComputeMarkerDigest(data []byte) schema.Digest {
	if text, err := schema.DecodeText(data); err == nil {
		data = text
	}
	return schema.ComputeDigest(data)
}

// A Marker is the parsed marker of an exported file.
type Marker struct {
	Origin          string // the package's name and version
	Digest          schema.Digest
	IsEdited        bool
	SupportingFiles map[string]schema.Digest // by path, relative to the same directory as the file
}

// ParseMarker returns the marker in the data of file, or nil.
func ParseMarker(file string, data []byte) *Marker {
	if !bytes.Contains(data, []byte(markerPrefix)) {
		return nil
	}
	text, err := schema.DecodeText(data)
	if err != nil {
		return nil
	}
	var marker *Marker
	// The prompt text may quote a marker, so search for one whose digest matches.
	for _, match := range getMarkerPattern().FindAllSubmatchIndex(text, 8) {
		marker = &Marker{Origin: string(text[match[2]:match[3]]), Digest: schema.Digest(text[match[4]:match[5]]), SupportingFiles: map[string]schema.Digest{}}
		for line := range strings.Lines(string(text[match[6]:match[7]])) {
			digest, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(line, fileLinePrefix), "\n"), " ")
			if name, err := url.QueryUnescape(name); err == nil && filepath.IsLocal(name) {
				marker.SupportingFiles[path.Join(path.Dir(file), name)] = schema.Digest(digest)
			}
		}
		if marker.IsEdited = schema.ComputeDigest(append(text[:match[0]:match[0]], text[match[6]:]...)) != marker.Digest; !marker.IsEdited {
			break
		}
	}
	return marker
}
