package schema

// A Code identifies the cause of a failure whose remedy is a command or a flag.
type Code int

// The codes, each with the fields of [Remedy] that it sets.
const (
	_ Code = iota

	CodeNoProject
	CodeAlreadyPackage
	CodeInvalidEdit
	CodeInvalidLock
	CodeStaleLock
	CodeLockedManifest
	CodeOffline
	CodeCorruptStore
	CodeUnknownPrompt
	CodeNotInstalled
	CodeIndirectDependency // Name

	CodeNoMapping                  // Key
	CodeUnconfirmedDefaultRegistry // URL
	CodeInstallDeclined
	CodeUnknownMapping
	CodeMappingInUse // Name
	CodeConflictingOrigins
	CodeDependencyNotFound // Name
	CodePackageNotFound
	CodeNotPackageDirectory // URL
	CodeNoSearchRegistry
	CodeAmbiguousRegistry

	CodeVersionConflict   // Choices
	CodeNoMatchingVersion // Name, Version
	CodeOnlyPrereleases   // Name, Version
	CodeUnknownVersion    // Name
	CodeNoBaseVersion     // Name
	CodeMissingTag        // Name

	CodeNoSignedReleases
	CodeUnsignedNotAllowed
	CodeUnsignedDependency // Name
	CodeInstalledUnsigned  // Name
	CodeNoVersionTags      // Name
	CodeUnknownRef         // Choices
	CodeNoPromptsSelected
	CodeReferenceNotSelected
	CodeHiddenCharacter
	CodeMissingCommit   // Name
	CodeMovedVersionTag // Name

	CodeMissingPin
	CodePinMismatch        // Key, Signer
	CodeConflictingPins    // Name
	CodeRootSignerChanged  // Key, and URL unless the package is locked
	CodeRecordRewritten    // Key, Signer, and URL unless the package is locked
	CodeUntrustedRelease   // Name
	CodeMovedReleaseTag    // Key, Signer
	CodeSignatureDowngrade // Name
	CodePolicyRequiresSigned
	CodePolicyRequiresPin

	CodeNoPackages
	CodeIncompleteManifest
	CodePathDependency // Name
	CodeUncommittedChanges
	CodeVersionExists
	CodeVersionTooLow // Version
	CodeCaseMismatch
	CodeNoDestination

	CodeInvalidSigner
	CodeInvalidPublicKey
	CodeAmbiguousAgentKey // Choices
	CodeUnsupportedIdentity
	CodeNoSigningKey
	CodeNoSigningKeyInCI
	CodeWrongRootKey       // Key, Signer
	CodeUnauthorizedSigner // Key, Signer, URL
	CodeUnknownSigner      // Key
	CodeNotAdmin           // Key
	CodeLastAdmin          // Key
	CodeNoSignerRecord
	CodeRetentionRequired
	CodeUnknownRetainedRelease

	CodeInvalidRefPattern
	CodeConflictingRef
	CodeNotWorkflow
	CodeUnauthorizedWorkflow // Key, Signer, URL, Choices
	CodeUnboundSigner        // Key, Signer, URL
	CodeExcludedRun          // Key, Signer

	CodeNoExportDirectory // Host
	CodeExportFailed      // Host
	CodeStaleExport
	CodeEditedExport
	CodeAddedToExport
	CodeWithdrawnExport
	CodeOtherExportOwner // Host
	CodeNameCollision    // Name
	CodeConfigOutsideProject
	CodeLocalSiteURL
)
