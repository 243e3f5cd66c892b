package main

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
)

var (
	verbs = strings.Fields(`review explain summarize compare audit draft plan triage estimate rewrite check list rank trace
		describe measure question simplify document verify outline classify reproduce isolate quote flag propose weigh
		confirm separate record inspect test revise shorten translate group order name justify`)
	nouns = strings.Fields(`migration schema endpoint rollout incident query index cache release contract invoice dashboard
		alert runbook backlog dependency interface fixture timeout budget policy session token queue worker replica snapshot
		pipeline artifact changelog customer ticket survey forecast experiment metric threshold regression benchmark
		permission secret certificate gateway cluster volume backup restore handler parser template locale translation
		outage postmortem owner deadline estimate risk assumption decision proposal diagram comment commit branch patch
		warning trace sample report column table partition transaction lock retry payload header cursor webhook
		subscription refund ledger audience campaign headline paragraph citation glossary tutorial example prototype`)
	adjectives = strings.Fields(`stale missing slow public internal optional required failing flaky recent oldest shared
		unused duplicate risky urgent manual nightly regional partial pending expired hidden external costly ambiguous
		deprecated untested critical minor empty nested concurrent temporary upstream downstream visible signed`)
	connectives = strings.Split(`before you touch,and relate it to,unless it depends on,without changing,in the light of,`+
		`then say how it affects,only if it contradicts,as you would for,together with,and keep it apart from`, ",")
)

// A textGenerator generates text that depends only on its seed.
type textGenerator struct{ *rand.Rand }

func newTextGenerator(seed string) textGenerator {
	hash := fnv.New64a()
	hash.Write([]byte(seed))
	return textGenerator{rand.New(rand.NewPCG(hash.Sum64(), 0))}
}

func (g textGenerator) pickWord(words []string) string { return words[g.IntN(len(words))] }

func (g textGenerator) generateNounPhrase() string {
	if g.IntN(6) == 0 {
		return fmt.Sprintf("`%s_%s_%d`", g.pickWord(verbs), g.pickWord(nouns), g.IntN(1000))
	}
	return g.pickWord([]string{"the", "each", "any", "every", "our"}) + " " + g.pickWord(adjectives) + " " + g.pickWord(nouns)
}

func (g textGenerator) generateSentence() string {
	text := g.pickWord(verbs) + " " + g.generateNounPhrase()
	for range g.IntN(3) {
		text += " " + g.pickWord(connectives) + " " + g.generateNounPhrase()
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// generateSections returns Markdown of about size bytes.
func (g textGenerator) generateSections(size int) string {
	var text strings.Builder
	for line := 0; text.Len() < size; line++ {
		if line%7 == 0 {
			fmt.Fprintf(&text, "\n## The %s %s\n\n%s %s\n\n", g.pickWord(adjectives), g.pickWord(nouns), g.generateSentence(), g.generateSentence())
		}
		fmt.Fprintf(&text, "- %s\n", g.generateSentence())
	}
	return text.String()
}

// A prompt is the content that every tool receives, in its own format.
type prompt struct {
	file        string
	Name        string            `json:"name"` // as served
	Description string            `json:"description"`
	Depths      map[string]string `json:"depths"`
	Body        string            `json:"body"`
}

// newPrompt returns the prompt at index in a package. Revisions differ in their last section.
func newPrompt(base string, index, revision int) prompt {
	g := newTextGenerator(fmt.Sprint(base, "/", index))
	p := prompt{file: fmt.Sprintf("%s-%d", g.pickWord(verbs), index)}
	p.Name = base + "_" + p.file
	p.Description = fmt.Sprintf("Help to %s the %s %s of a %s", g.pickWord(verbs), g.pickWord(adjectives), g.pickWord(nouns), g.pickWord(nouns))
	p.Depths = map[string]string{"brief": g.generateSentence(), "normal": g.generateSentence(), "deep": g.generateSentence()}
	p.Body = g.generateSections(1500+g.IntN(800)) + newTextGenerator(fmt.Sprint(p.Name, "/", revision)).generateSections(250)
	return p
}

func (p prompt) formatMarkdown() []byte {
	return fmt.Appendf(nil, `---
description: %s
arguments:
  - {name: subject, description: What to work on, required: true}
  - {name: depth, description: How far to go, enum: [brief, normal, deep], default: normal}
  - {name: focus, description: Points to cover, type: list}
data:
  depths:
    brief: %s
    normal: %s
    deep: %s
---
You are working on {{subject}}. {{lookup depths depth}}
{{if focus}}
Cover these points:
{{range focus}}
- {{.}}
{{end}}
{{end}}
%s`, p.Description, p.Depths["brief"], p.Depths["normal"], p.Depths["deep"], p.Body)
}

func (p prompt) formatSkill() []byte {
	return fmt.Appendf(nil, "---\nname: %s\ndescription: %s\n---\n%s\n", strings.ReplaceAll(p.Name, "_", "-"), p.Description, p.formatExpectedOutput())
}

var sampleArguments = map[string]string{"subject": "the billing service", "depth": "deep", "focus": "cost,latency"}

// formatExpectedOutput returns the expected output for sampleArguments.
func (p prompt) formatExpectedOutput() string {
	return fmt.Sprintf("You are working on the billing service. %s\nCover these points:\n- cost\n- latency\n%s", p.Depths["deep"], strings.TrimSuffix(p.Body, "\n"))
}
