package main

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// runForgeCommand signs, with the user's key, content that the prompts command
// rejects, and adds it to $REGISTRY_DIR.
//
//	forge release JSON TEXT    a package with one prompt; TEXT has Go's escapes
//	forge revision JSON
func runForgeCommand(ts *testscript.TestScript, _ bool, args []string) {
	key, err := sign.LoadKey(getKeyPath(ts.Getenv("PROMPTS_HOME")))
	ts.Check(err)
	ctx := context.Background()
	var tag *registry.SignedTag
	if args[0] == "release" {
		var metadata registry.ReleaseMetadata
		ts.Check(json.Unmarshal([]byte(args[1]), &metadata))
		text, err := strconv.Unquote(`"` + args[2] + `"`)
		ts.Check(err)
		tag, err = registry.SignRelease(ctx, key, metadata, "Forged", schema.Files{"prompts/hello.md": []byte(text)})
		ts.Check(err)
	} else {
		var revision registry.Revision
		ts.Check(json.Unmarshal([]byte(args[1]), &revision))
		tag, err = registry.SignRevision(ctx, key, revision, "forged")
		ts.Check(err)
	}
	ts.Check(registry.Open(new(registry.Client), ts.Getenv("REGISTRY_DIR")).CreateTags(ctx, tag))
}

// getKeyPath returns the default key of a process whose PROMPTS_HOME is home.
// pkgmgr.NewManager would read this process's environment, which parallel tests share.
func getKeyPath(home string) string { return (&pkgmgr.Manager{ConfigDirectory: home}).GetKeyPath() }
