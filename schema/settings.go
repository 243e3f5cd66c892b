package schema

// Settings are the keys that a manifest and the user config have in common.
type Settings struct {
	Registries Table[string]
	Signers    Table[Signer]
	Policy     Policy
}

// A Policy restricts what may be installed. The zero Policy allows everything. A package
// must satisfy both the user's policy and the project's.
type Policy struct {
	// Registries, unless nil, is an allowlist of URLs, URL prefixes or patterns.
	Registries    []string
	RequireSigned bool
	RequirePins   bool // disables trust on first use
}

// A Config is the user's config file.
type Config struct {
	Settings
	Sigstore Sigstore
}

// Sigstore names the configuration files of a private Sigstore instance. Only the user
// config may set them, because they determine which keyless identities are trusted.
type Sigstore struct {
	TrustedRoot   string
	SigningConfig string
}

// ParseConfig parses the user config; name is used in errors.
func ParseConfig(name string, data []byte) (*Config, error) {
	config := new(Config)
	decoders := config.buildDecoders()
	decoders["sigstore"] = fieldDecoders{"trusted-root": newStringDecoder(&config.Sigstore.TrustedRoot), "signing-config": newStringDecoder(&config.Sigstore.SigningConfig)}.decodeMapping
	return config, decoders.decodeFile(name, data)
}

func (s *Settings) buildDecoders() fieldDecoders {
	return fieldDecoders{
		"registries": newMapDecoder(&s.Registries, ParseKey, requireScalar(parseString)),
		"signers":    newMapDecoder(&s.Signers, ParseKey, requireScalar(ParseSigner)),
		"policy": fieldDecoders{
			"registries":     newListDecoder(&s.Policy.Registries, requireScalar(parseString)),
			"require-signed": newBoolDecoder(&s.Policy.RequireSigned),
			"require-pins":   newBoolDecoder(&s.Policy.RequirePins),
		}.decodeMapping,
	}
}
