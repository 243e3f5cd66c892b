package git

import (
	"net/http"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A curlTrace holds the HTTP responses to a git subprocess, parsed from GIT_TRACE_CURL. Git reads any body without a newline
// as the dumb listing of an empty repository, so its output and exit status cannot distinguish a sign-in page.
type curlTrace struct {
	latest        tracedResponse
	listing, head tracedResponse // for info/refs and HEAD
	latestPath    string         // "/info/refs", "/HEAD" or ""
}

type tracedResponse struct {
	header     http.Header // nil if there was no request
	bodyPrefix string      // with transfer encoding, and "." for each control character
}

var getTracedRequestPattern = schema.CompileLazily(`^=> Send header: [A-Z]+ \S*?(/info/refs|/HEAD)?(\?\S*)? HTTP/`)

func (t *curlTrace) parseLine(line string) {
	field, isHeader := strings.CutPrefix(line, "<= Recv header: ")
	data, isData := strings.CutPrefix(line, "<= Recv data: ")
	switch {
	case isHeader && t.latest.header != nil:
		name, value, _ := strings.Cut(field, ":")
		t.latest.header.Set(name, strings.TrimSpace(value))
	case isData && len(t.latest.bodyPrefix) < 256:
		t.latest.bodyPrefix += data
	case strings.HasPrefix(line, "=> Send header: "):
		if match := getTracedRequestPattern().FindStringSubmatch(line); match != nil {
			t.latest, t.latestPath = tracedResponse{header: http.Header{}}, match[1]
		}
	}
	switch t.latestPath {
	case "/info/refs":
		t.listing = t.latest
	case "/HEAD":
		t.head = t.latest
	}
}

var (
	getEmptyBodyPattern = schema.CompileLazily(`^(0+\.*)?$`) // nothing, or only the last chunk
	getHeadPattern      = schema.CompileLazily(`^([0-9a-fA-F]+\.\.)?(ref: refs/|[0-9a-f]{40})`)
)

// checkListing is for a listing in which git found no refs. A dumb one must be empty, and have a HEAD file beside it.
func (t *curlTrace) checkListing() error {
	contentType := t.listing.header.Get("Content-Type")
	switch {
	case t.listing.header == nil, strings.HasPrefix(strings.ToLower(contentType), "application/x-"+uploadPack+"-advertisement"):
		return nil
	case !getEmptyBodyPattern().MatchString(t.listing.bodyPrefix):
		return newInvalidResponseError(contentType, ", and a body that is not a ref listing")
	case !getHeadPattern().MatchString(t.head.bodyPrefix):
		return newInvalidResponseError(contentType, ", an empty body, and no HEAD file")
	}
	return nil
}
