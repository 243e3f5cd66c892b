package schema

import (
	"strings"
	"testing"
)

func TestCredentialAndMetadataFilesAreRecognized(t *testing.T) {
	for paths, expected := range map[string][2]bool{
		".env a/.ENV.local .env.production .netrc a/.ssh/config .aws/credentials .npmrc":              {true, false},
		"a/_netrc a/.hg/hgrc .svn _darcs/prefs a/.Claude/settings.local.json .config/gh/hosts.yml":    {true, false},
		".claude .claude/settings.json settings.local.json .hgignore .config/ghostty cvs/a.pdf":       {false, false},
		".DS_Store a/Thumbs.db Desktop.ini a/._b a/.git/config":                                       {false, true},
		".env.example a/.env.local.sample .env.template .environment .gitignore env a.env.md .github": {false, false},
	} {
		for file := range strings.FieldsSeq(paths) {
			if actual := [2]bool{IsCredentialFile(file), IsMetadataFile(file)}; actual != expected {
				t.Errorf("%s: actual %v, expected %v", file, actual, expected)
			}
		}
	}
}
