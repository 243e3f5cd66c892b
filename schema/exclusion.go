package schema

import (
	"bytes"
	"slices"
	"strings"
)

// The digest of an unsigned repository depends on the rules in this file, so a change needs a new selection version.
var (
	metadataNames   = []string{".git", ".ds_store", "thumbs.db", "desktop.ini", "__macosx"}
	credentialNames = []string{
		".aws", ".azure", ".dev.vars", ".docker", ".dockercfg", ".envrc", ".git-credentials", ".gnupg", ".htpasswd", ".kube", ".my.cnf",
		".netrc", "_netrc", ".npmrc", ".pgpass", ".pypirc", ".s3cfg", ".secrets", ".ssh", ".vault-token", ".credentials.json", ".hgrc",
		// The data of other version control systems includes remote URLs with passwords, and deleted files.
		".bzr", "_darcs", ".fslckout", "_fossil_", ".hg", ".jj", ".pijul", ".sl", ".svn",
	}
	credentialPaths = []string{
		".cargo/credentials", ".cargo/credentials.toml", ".claude/settings.local.json", ".codex/auth.json", ".config/gcloud", ".config/gh",
		".gemini/oauth_creds.json", ".qwen/oauth_creds.json",
	}
	templateSuffixes = []string{"example", "sample", "template", "dist"}
)

// IsMetadataFile reports whether file belongs to git's database or to the operating system.
func IsMetadataFile(file string) bool {
	return hasElement(file, func(name string) bool { return slices.Contains(metadataNames, name) || strings.HasPrefix(name, "._") })
}

// IsCredentialFile reports whether file, or a directory above it, has a name that conventionally holds credentials.
func IsCredentialFile(file string) bool {
	delimited := "/" + strings.ToLower(file) + "/"
	if slices.ContainsFunc(credentialPaths, func(credentialPath string) bool { return strings.Contains(delimited, "/"+credentialPath+"/") }) {
		return true
	}
	return hasElement(file, func(name string) bool {
		if name == ".env" || strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasPrefix(name, ".env_") {
			return !slices.ContainsFunc(templateSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		}
		return slices.Contains(credentialNames, name)
	})
}

func hasElement(file string, isMatch func(lowerName string) bool) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(file), "/"), isMatch)
}

// IsLFSPointer reports whether data is the placeholder that git stores for a file in Git LFS.
func IsLFSPointer(data []byte) bool {
	const maxPointerBytes = 1024
	return len(data) < maxPointerBytes && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) && bytes.Contains(data, []byte("\noid sha256:"))
}
