package site

import (
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
)

// A versionsPage is the template data for a package's release history.
type versionsPage struct {
	packageHeader
	Versions []releaseView
}

type releaseView struct {
	catalog.ListedRelease
	IsLatest, IsExpanded             bool
	Patches                          []filePatch
	AddedLineCount, RemovedLineCount int // patchLine counts
}

type filePatch struct {
	Path  string
	Lines []patchLine
}

type patchLine struct {
	Kind  string // addPatches, remove, context or note
	Spans []span
}

// expandedReleaseCount is the number of releases that are initially expanded.
const expandedReleaseCount = 3

func newVersionsPage(l *catalog.Listing, registry string) versionsPage {
	page := versionsPage{packageHeader: newPackageHeader(l, registry)}
	page.Title, page.IsVersionsPage = "Versions of "+page.Title, true
	for i, listed := range l.Releases {
		r := releaseView{ListedRelease: listed, IsLatest: l.Yanked == "" && listed.Version.String() == l.Version, IsExpanded: i < expandedReleaseCount}
		if listed.Diff != nil {
			seen := map[string]bool{} // previousWords partial is reported under every prompt that includes it
			for _, p := range listed.Diff.Prompts {
				r.addPatches(p.Files, seen)
			}
			r.addPatches(listed.Diff.Files, seen)
		}
		page.Versions = append(page.Versions, r)
	}
	return page
}

func (r *releaseView) addPatches(files []graph.FileDiff, seen map[string]bool) {
	for _, f := range files {
		if seen[f.Path] {
			continue
		}
		seen[f.Path] = true
		r.AddedLineCount += strings.Count(f.Patch, "\n+")
		r.RemovedLineCount += strings.Count(f.Patch, "\n-")
		r.Patches = append(r.Patches, filePatch{f.Path, parsePatch(f.Patch)})
	}
}

func parsePatch(text string) (lines []patchLine) {
	if len(text) > 2*maxDisplayBytes {
		return []patchLine{{"note", []span{{Text: "Too large to show: see `prompts diff`."}}}}
	}
	kinds := map[byte]string{'+': "add", '-': "remove", ' ': "context"}
	for rawLine := range strings.Lines(text) {
		kind, content := kinds[rawLine[0]], rawLine[1:]
		if kind == "" {
			kind, content = "note", rawLine
		}
		lines = append(lines, patchLine{kind, []span{{Text: strings.TrimSuffix(content, "\n")}}})
	}
	for i := 0; i < len(lines); {
		removedCount := countLeadingLines(lines[i:], "remove")
		addedCount := countLeadingLines(lines[i+removedCount:], "add")
		if removedCount == addedCount {
			for j := i; j < i+removedCount; j++ {
				highlightChange(&lines[j], &lines[j+removedCount])
			}
		}
		i += max(removedCount+addedCount, 1)
	}
	return lines
}

// countLeadingLines counts the lines of a kind at the start of lines.
func countLeadingLines(lines []patchLine, kind string) (lineCount int) {
	for lineCount < len(lines) && lines[lineCount].Kind == kind {
		lineCount++
	}
	return lineCount
}

// highlightChange highlights the words between the common prefix and suffix of
// two lines, because a line of a prompt is often an entire paragraph.
func highlightChange(previous, current *patchLine) {
	previousWords, currentWords := strings.SplitAfter(previous.Spans[0].Text, " "), strings.SplitAfter(current.Spans[0].Text, " ")
	prefixLength, suffixLength, maxLength := 0, 0, min(len(previousWords), len(currentWords))
	for prefixLength < maxLength && previousWords[prefixLength] == currentWords[prefixLength] {
		prefixLength++
	}
	for prefixLength+suffixLength < maxLength && previousWords[len(previousWords)-1-suffixLength] == currentWords[len(currentWords)-1-suffixLength] {
		suffixLength++
	}
	splitSpans := func(words []string) []span {
		suffixStart := len(words) - suffixLength
		return []span{{Text: strings.Join(words[:prefixLength], "")}, {strings.Join(words[prefixLength:suffixStart], ""), true}, {Text: strings.Join(words[suffixStart:], "")}}
	}
	if prefixLength+suffixLength > 0 {
		previous.Spans, current.Spans = splitSpans(previousWords), splitSpans(currentWords)
	}
}
