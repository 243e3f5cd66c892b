package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

func TestWholeWordsScoreAboveSubstrings(t *testing.T) {
	for text, expected := range map[string]int{"Review": 4, "code reviews": 3, "a reviewer": 2, "preview": 1, "view": 0} {
		if actual := scoreMatch(text, "review"); actual != expected {
			t.Errorf("%q scores %d, expected %d", text, actual, expected)
		}
	}
}

func TestEveryTermMustMatch(t *testing.T) {
	entry := searchEntry{Hit: SearchHit{Name: "acme/incident"}, Names: []string{"incident_triage", "incident_report"}, Descriptions: []string{"", "A summary"}}
	if hit, ok := entry.matchTerms([]string{"acme", "summary"}); !ok || !slices.Equal(hit.Prompts, []string{"incident_report"}) {
		t.Errorf("the hit is %+v, %v", hit, ok)
	}
	if hit, ok := entry.matchTerms([]string{"acme", "absent"}); ok {
		t.Errorf("the hit is %+v", hit)
	}
}

func TestListingDescribesLatestStableRelease(t *testing.T) {
	var releases []*graph.Package
	for _, text := range []string{"3.0.0-rc.1", "2.0.0", "1.0.0"} {
		version, _ := schema.ParseVersion(text)
		files := schema.Files{"prompts/p.md": []byte(text), "README.md": nil}
		releases = append(releases, &graph.Package{Name: "acme/a", Version: version, Digest: files.ComputeDigest(), Content: graph.NewContent(files, format.Layout{})})
	}
	releases[1].YankReason = "a reason"
	listing := newListing(releases)
	if listing.Version != "1.0.0" || listing.Readme != "README.md" || listing.Prompts[0].Name != "a_p" {
		t.Errorf("the listing is %+v of %+v", listing, listing.PackageInfo)
	}
	if listing.Releases[2].Diff != nil || !strings.Contains(listing.Releases[1].Diff.Prompts[0].Files[0].Patch, "+2.0.0") {
		t.Errorf("the releases are %+v", listing.Releases)
	}
}
