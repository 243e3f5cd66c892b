package pkgmgr_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/promptspm/prompts/examples"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/registry/sign"
)

func ExampleOpen() {
	dir, cleanUp := createExampleProject()
	defer cleanUp()

	project, err := pkgmgr.Open(dir)
	if err != nil {
		log.Panic(err)
	}
	set, err := project.Load(context.Background())
	if err != nil {
		log.Panic(err)
	}
	result, err := set.Render("style_rewrite", map[string]string{"text": "Mistakes were made."})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(set.Packages[0])
	for _, m := range result.Messages {
		fmt.Printf("%s: %s\n", m.Role, m.Text)
	}
	// Output:
	// acme/style 1.0.0
	// user: Rewrite the text below. Keep every fact, and add none.
	// Write plainly and calmly. Lead with what matters most, keep what is known apart from what is guessed, and blame no one.
	//
	// Mistakes were made.
}

// createExampleProject does what `prompts publish` and `prompts install` do, in a
// temporary directory with its own key and store.
func createExampleProject() (dir string, cleanUp func()) {
	assertNoError := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	home, err := os.MkdirTemp("", "prompts-example-")
	assertNoError(err)
	previousHome := os.Getenv("PROMPTS_HOME")
	assertNoError(os.Setenv("PROMPTS_HOME", home))
	assertNoError(os.CopyFS(home, examples.FS))
	ctx, registry := context.Background(), filepath.Join(home, "registry.git")

	manager, err := pkgmgr.NewManager()
	assertNoError(err)
	key, _, err := sign.EnsureKey(manager.GetKeyPath())
	assertNoError(err)
	style, err := manager.OpenAt(filepath.Join(home, "style"))
	assertNoError(err)
	_, err = style.Publish(ctx, pkgmgr.PublishOptions{SigningOptions: pkgmgr.SigningOptions{To: registry, Signer: key}, AllowDirty: true})
	assertNoError(err)

	project, err := manager.OpenAt(filepath.Join(home, "project"))
	assertNoError(err)
	spec, err := pkgmgr.ParsePackageSpec("acme/style@1.0")
	assertNoError(err)
	_, err = project.Install(ctx, pkgmgr.InstallOptions{Add: []pkgmgr.PackageSpec{spec}, From: registry})
	assertNoError(err)
	return project.Dir, func() {
		assertNoError(os.Setenv("PROMPTS_HOME", previousHome))
		assertNoError(os.RemoveAll(home))
	}
}
