package site

import (
	"bytes"
	"html/template"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/schema"
)

// Markdown parsing can take quadratic time. A README that exceeds these limits
// is shown as plain text with the package's other files.
const (
	maxReadmeBytes         = 256 << 10
	maxReadmeHTMLBytes     = 4 << 20
	maxLineDelimiters      = 200     // nesting and column delimiters per line
	maxParagraphDelimiters = 5_000   // paired delimiters per paragraph
	maxTableCells          = 200_000 // the maximum column count multiplied by the line count
)

func isWithinLimits(source string) bool {
	var lineCount, columnCount, delimiterCount int
	for line := range strings.Lines(source) {
		if strings.Trim(line, " \t\n") == "" {
			delimiterCount = 0
		}
		delimiterCount += countSubstrings(line, "*", "_", "~", "[")
		if delimiterCount > maxParagraphDelimiters || countSubstrings(line, "|", ">", "[", "*", "+", "- ") > maxLineDelimiters {
			return false
		}
		lineCount, columnCount = lineCount+1, max(columnCount, strings.Count(line, "|"))
	}
	return len(source) <= maxReadmeBytes && lineCount*columnCount <= maxTableCells
}

func countSubstrings(text string, substrings ...string) (n int) {
	for _, substring := range substrings {
		n += strings.Count(text, substring)
	}
	return n
}

// renderReadme returns a package's README as HTML, if it has one in Markdown.
func renderReadme(l *catalog.Listing) (template.HTML, bool) {
	source, err := schema.DecodeText(l.Files[l.Readme])
	if err != nil || !strings.EqualFold(path.Ext(l.Readme), ".md") || !isWithinLimits(string(source)) {
		return "", false
	}
	document := parser.New(
		parser.WithAutoHeadingID(),
		parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser(), extension.NewLinkifyParser()),
	).Parse(source)
	adjustHeadings(document, source, l.Name)
	htmlRenderer := html.New(html.WithExtensions(
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), // the Content-Security-Policy forbids style attributes
		extension.NewStrikethroughHTMLRenderer(), extension.NewTaskListItemHTMLRenderer(), safeRenderer{l.Files},
	))
	var output boundedBuffer
	if htmlRenderer.Render(&output, source, document) != nil {
		return "", false
	}
	return template.HTML(output.text.String()), true
}

type boundedBuffer struct{ text strings.Builder }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxReadmeHTMLBytes {
		return 0, bytes.ErrTooLarge
	}
	return b.text.Write(p)
}

// readmeIDPrefix prevents collisions between a README's IDs and the page's.
const readmeIDPrefix = "readme-"

// adjustHeadings demotes headings by one level, prefixes their IDs, and removes a title equal to name.
func adjustHeadings(document ast.Node, source []byte, name schema.Name) {
	if h, ok := document.FirstChild().(*ast.Heading); ok && text.NewLines(h.Source()).Str(source) == string(name) {
		document.RemoveChild(h)
	}
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the callback returns no error
		if h, ok := n.(*ast.Heading); ok && entering {
			h.Level = min(h.Level+1, 6)
			id, _ := h.Attribute("id")
			h.SetAttribute("id", text.NewMultiLineValue(readmeIDPrefix+id.Value(source), text.IdentityDecoder))
		}
		return ast.WalkContinue, nil
	})
}

// A safeRenderer renders the nodes that could execute or fetch content: HTML
// becomes text, and an image becomes a link.
type safeRenderer struct{ files schema.Files }

func (r safeRenderer) RendererOptions(*html.Config) (options []html.Option) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink, ast.KindRawHTML, ast.KindHTMLBlock} {
		options = append(options, html.WithNodeRenderer(kind, html.NodeRendererFunc(r.writeNode)))
	}
	return options
}

func (r safeRenderer) writeNode(w io.Writer, source []byte, n ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	markup, end := r.formatNode(n, source)
	if !entering {
		markup = end
	}
	_, err := io.WriteString(w, markup)
	return ast.WalkContinue, err
}

// formatNode returns the markup before and after a node's children.
func (r safeRenderer) formatNode(node ast.Node, source []byte) (start, end string) {
	switch n := node.(type) {
	case *ast.Link:
		return r.formatLink(n, n.Destination.Value(source))
	case *ast.Image:
		start, end = r.formatLink(n, n.Destination.Value(source))
		if label, isText := n.FirstChild().(*ast.Text); !n.HasChildren() || isText && n.ChildCount() == 1 && label.Value.IsEmpty() {
			start += "image"
		}
		return `<span class="image">` + start, end + "</span>"
	case *ast.AutoLink:
		start, end = r.formatLink(n, n.Destination.Value(source))
		return start + template.HTMLEscapeString(n.Label.Value(source)), end
	case *ast.RawHTML:
		return template.HTMLEscapeString(n.Value.Str(source)), ""
	case *ast.HTMLBlock:
		return "<pre><code>" + template.HTMLEscapeString(n.Value.Str(source)), "</code></pre>\n"
	}
	return "", ""
}

// formatLink returns the tags of a link, or "" if destination is unsafe or the link is nested.
func (r safeRenderer) formatLink(n ast.Node, destination string) (start, end string) {
	for p := n.Parent(); p != nil; p = p.Parent() {
		if p.Kind() == ast.KindLink || p.Kind() == ast.KindImage {
			return "", ""
		}
	}
	href := string(util.URLEscape([]byte(destination)))
	u, err := url.Parse(href)
	switch {
	case err != nil:
		return "", ""
	case u.Scheme == "mailto", u.Host != "" && (u.Scheme == "https" || u.Scheme == "http"):
		return `<a href="` + template.HTMLEscapeString(href) + `" rel="nofollow noreferrer">`, "</a>"
	case strings.HasPrefix(href, "#"):
		href = "#" + readmeIDPrefix + u.EscapedFragment()
	case u.Scheme == "" && u.Host == "" && r.files[path.Clean(u.Path)] != nil:
		href = "#" + formatAnchor(path.Clean(u.Path))
	default:
		return "", ""
	}
	return `<a href="` + template.HTMLEscapeString(href) + `">`, "</a>"
}
