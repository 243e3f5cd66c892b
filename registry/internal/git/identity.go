package git

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	gitobject "github.com/go-git/go-git/v5/plumbing/object"
)

// An Identity is the name and e-mail address in a tag or commit. An empty field has a fixed default.
type Identity struct{ Name, Email string }

// LoadIdentity returns the user's committer identity, which git also uses as the tagger. Unlike git, it derives
// nothing from the account or host name.
func (r *Remote) LoadIdentity(ctx context.Context) Identity {
	cfg, _ := r.client.loadConfig(ctx) // a transfer that needs the config reports the error
	lookupField := func(field string) string {
		return cmp.Or(os.Getenv("GIT_COMMITTER_"+strings.ToUpper(field)), cfg.getString("committer."+field, nil, ""), cfg.getString("user."+field, nil, ""))
	}
	return Identity{lookupField("name"), lookupField("email")}
}

// toSignature removes the characters that git removes, because they would delimit a field or a header.
func (i Identity) toSignature(timestamp time.Time) gitobject.Signature {
	sanitizeField := func(value string) string {
		value = strings.TrimFunc(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`,:;<>"\'`, r) })
		return strings.NewReplacer("\n", "", "<", "", ">", "").Replace(value)
	}
	return gitobject.Signature{Name: cmp.Or(sanitizeField(i.Name), "prompts"), Email: cmp.Or(sanitizeField(i.Email), "prompts@localhost"), When: timestamp.UTC()}
}
