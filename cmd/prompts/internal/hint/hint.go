// Package hint words the remedies that name the program's commands and flags.
package hint

import (
	"cmp"
	"strings"

	"github.com/promptspm/prompts/internal/shellquote"
	"github.com/promptspm/prompts/schema"
)

// Format returns the hint for a remedy, or "" for the zero Remedy.
func Format(r schema.Remedy) string {
	var from string
	if r.URL != "" {
		from = " --from " + r.URL
	}
	return cmp.Or(r.Hint, strings.NewReplacer(
		"{name}", string(r.Name), "{version}", r.Version.String(), "{key}", r.Key, "{signer}", string(r.Signer),
		"{quoted-signer}", shellquote.Quote(string(r.Signer)), "{quoted-ref}", shellquote.Quote(cmp.Or(r.Choices...)),
		"{url}", r.URL, "{from}", from, "{host}", r.Host, "{choices}", strings.Join(r.Choices, " or "), "{list}", strings.Join(r.Choices, ", "),
	).Replace(templates[r.Code]))
}

var templates = map[schema.Code]string{
	schema.CodeNoProject:          "start a project with `prompts install NAME --from URL`, or a package with `prompts init NAME`",
	schema.CodeAlreadyPackage:     "edit prompts.yaml, or choose another directory with --dir",
	schema.CodeInvalidEdit:        "make this change by hand, then run `prompts install`",
	schema.CodeInvalidLock:        "restore it with `git checkout prompts.lock`, or delete it and run `prompts install`",
	schema.CodeStaleLock:          "run `prompts install`, and commit the result",
	schema.CodeLockedManifest:     "run the command without --locked",
	schema.CodeOffline:            "run it without --offline",
	schema.CodeCorruptStore:       "run `prompts install` to repair it",
	schema.CodeUnknownPrompt:      "`prompts list` shows the served names",
	schema.CodeNotInstalled:       "`prompts list` shows the installed packages",
	schema.CodeIndirectDependency: "`prompts why {name}` shows which",

	schema.CodeNoMapping:                  "run `prompts registry add {key} URL`",
	schema.CodeUnconfirmedDefaultRegistry: "name one with --from URL, or install it from {url} with --yes or --signer ID",
	schema.CodeInstallDeclined:            "name its registry with --from URL",
	schema.CodeUnknownMapping:             "`prompts registry list` shows the mappings; the user's need --user",
	schema.CodeMappingInUse:               "run `prompts remove {name}` first, or map it elsewhere with `prompts registry add`",
	schema.CodeConflictingOrigins:         "map the scopes yourself with `prompts registry add`",
	schema.CodeDependencyNotFound:         "map it to its registry with `prompts registry add {name} URL`",
	schema.CodePackageNotFound:            "check the name, and `prompts registry list`",
	schema.CodeNotPackageDirectory:        "if it is a registry, use `prompts install NAME --from {url}`",
	schema.CodeNoSearchRegistry:           "name one with --from URL, or run `prompts registry add SCOPE URL`",
	schema.CodeAmbiguousRegistry:          "name it with --from URL",

	schema.CodeVersionConflict:   "a project has one version of each package: change the range of {choices}, or try `prompts update --major`",
	schema.CodeNoMatchingVersion: "did you mean `prompts install {name}@{version}`?",
	schema.CodeOnlyPrereleases:   "name one: `prompts install {name}@{version}`",
	schema.CodeUnknownVersion:    "`prompts info {name}` lists its versions",
	schema.CodeNoBaseVersion:     "name both versions: `prompts diff {name} OLD NEW`",
	schema.CodeMissingTag:        "restore the tag, or install another version with `prompts update {name}`",

	schema.CodeNoSignedReleases:     "if it is an ordinary repository of prompt files, install it with --allow-unsigned: the lock then pins its content, but nothing proves who wrote it",
	schema.CodeUnsignedNotAllowed:   "pass --allow-unsigned, and no --signer, to accept that risk; the lock then pins the content",
	schema.CodeUnsignedDependency:   "run `prompts install {name} --allow-unsigned`",
	schema.CodeInstalledUnsigned:    "run `prompts remove {name}` first",
	schema.CodeNoVersionTags:        "follow a branch instead: `prompts install {name} --allow-unsigned --ref BRANCH`",
	schema.CodeUnknownRef:           "name a branch or tag with --ref, or a commit by all 40 digits; its branches include: {list}",
	schema.CodeNoPromptsSelected:    "name the prompts' directory with --path, their format with --format, and check any --only",
	schema.CodeReferenceNotSelected: "to include it, widen --path, --only or --except",
	schema.CodeHiddenCharacter:      "exclude that prompt with --except, or ask its author to remove the character",
	schema.CodeMissingCommit:        "if its history was rewritten, run `prompts update {name}`",
	schema.CodeMovedVersionTag:      "see what changed with `prompts diff {name}`",

	schema.CodeMissingPin:           "run `prompts install` to pin one, and commit the result",
	schema.CodePinMismatch:          "if its root signer has really changed, run `prompts signer repin {key} {signer}`",
	schema.CodeConflictingPins:      "choose one with `prompts registry add {name} URL --signer SIGNER`",
	schema.CodeRootSignerChanged:    "ask its owners for the root signer; if that has really changed, run `prompts signer repin {key}{from} SIGNER`",
	schema.CodeRecordRewritten:      "a mirror may be out of date; if the owners confirm a new record, run `prompts signer repin {key}{from} {signer}`",
	schema.CodeUntrustedRelease:     "tell its owners, and install another version with `prompts install {name}@VERSION`; `prompts info {name}` lists them",
	schema.CodeMovedReleaseTag:      "if its owners confirm that they signed it again, run `prompts signer repin {key} {signer}`",
	schema.CodeSignatureDowngrade:   "if it is permanently unsigned now, run `prompts remove {name}` and delete its pin from prompts.yaml",
	schema.CodePolicyRequiresSigned: "publish its prompts as a signed package: `prompts init` takes them as they are",
	schema.CodePolicyRequiresPin:    "ask its owners for the root signer, and pass that as --signer ID",

	schema.CodeNoPackages:         "create one with `prompts init NAME`",
	schema.CodeIncompleteManifest: "add them, or run `prompts init NAME`",
	schema.CodePathDependency:     "publish it first, then run `prompts install {name}`",
	schema.CodeUncommittedChanges: "commit them, or pass --allow-dirty",
	schema.CodeVersionExists:      "a version never changes: raise the version in prompts.yaml, or pass --bump",
	schema.CodeVersionTooLow:      "set the version to {version}; unless it is a prerelease, `prompts publish --bump` does that",
	schema.CodeCaseMismatch:       "if the new result is right, run `prompts check --update`",
	schema.CodeNoDestination:      "name one with --to URL; `prompts publish` creates a path such as ../registry.git for you",

	schema.CodeInvalidSigner:          "a signer is a key's fingerprint (SHA256:…, as `prompts key` prints it) or ISSUER#IDENTITY",
	schema.CodeInvalidPublicKey:       "`prompts key export` prints one",
	schema.CodeAmbiguousAgentKey:      "pass one to --key: {list}",
	schema.CodeUnsupportedIdentity:    "sign from GitHub Actions or GitLab, as an e-mail address, or with --key",
	schema.CodeNoSigningKey:           "pass --key, or run `prompts key generate` and have an admin add it",
	schema.CodeNoSigningKeyInCI:       "pass --key or --keyless",
	schema.CodeWrongRootKey:           "sign with that key, or run `prompts signer repin {key} {signer}`",
	schema.CodeUnauthorizedSigner:     "ask an admin to run: prompts signer add {key} {signer} --to {url}",
	schema.CodeUnknownSigner:          "`prompts signer list {key}` shows the signers",
	schema.CodeNotAdmin:               "`prompts signer list {key}` shows the admins",
	schema.CodeLastAdmin:              "first run `prompts signer add {key} SIGNER --admin`",
	schema.CodeNoSignerRecord:         "a scope's first `prompts publish` creates one, as does `prompts signer add` in one of its packages",
	schema.CodeRetentionRequired:      "pass --keep all, --keep none, or --keep NAME@VERSION for each that you know to be genuine",
	schema.CodeUnknownRetainedRelease: "omit --keep to see its releases",

	schema.CodeInvalidRefPattern:    "give a full ref, such as refs/heads/main or 'refs/tags/v*'; to allow every ref, pass --any-ref",
	schema.CodeConflictingRef:       "remove the @ and the ref from the identity, and set the binding with --ref",
	schema.CodeNotWorkflow:          "omit --ref, --any-ref, --environment, --repository-id and --keep",
	schema.CodeUnauthorizedWorkflow: "ask an admin to run: prompts signer add {key} {quoted-signer} --ref {quoted-ref} --to {url}",
	schema.CodeUnboundSigner:        "an admin binds it with: prompts signer add {key} {quoted-signer} --ref " + schema.DefaultRef + " --to {url}",
	schema.CodeExcludedRun:          "sign from a run that matches; an admin changes the binding with `prompts signer add {key} {quoted-signer}` and --ref, --environment or --repository-id",

	schema.CodeNoExportDirectory:    "run `prompts connect {host}`",
	schema.CodeExportFailed:         "fix that, then run `prompts export {host}`",
	schema.CodeStaleExport:          "run `prompts install`",
	schema.CodeEditedExport:         "delete it and run `prompts install`; to keep your version, first copy it under another name",
	schema.CodeAddedToExport:        "delete it, or move it to a skill of your own",
	schema.CodeWithdrawnExport:      "`prompts install` removes those that you did not edit",
	schema.CodeOtherExportOwner:     "use that project, or first run `prompts export {host} --remove` for it; the user-level project takes --global",
	schema.CodeNameCollision:        "to choose another prefix, edit the entry of {name} under aliases in prompts.yaml",
	schema.CodeConfigOutsideProject: "use --global for your own config",
	schema.CodeLocalSiteURL:         "if readers reach it another way, pass --url URL",
}
