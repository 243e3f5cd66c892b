package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestDocumentationLinksResolve(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			content, _ := os.ReadFile(target)
			content = regexp.MustCompile(`[,']`).ReplaceAll(content, nil) // an anchor omits punctuation
			if err != nil || link[2] != "" && !regexp.MustCompile(`(?im)^#+ `+strings.ReplaceAll(link[2], "-", "[ -]")+`$`).Match(content) {
				t.Errorf("%s: broken link %s", page, link[0])
			}
		}
	}
}
