package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// Render renders p into messages that the host passes to its model in full. The directives that
// the host executes in a result are escaped, except that scope.AllowShell keeps those in the package's own text.
func (h *Host) Render(p *prompt.Prompt, args map[string]string, opts prompt.Options, scope Scope) (*prompt.Result, error) {
	result, err := h.renderMessages(p, args, opts, scope)
	if err != nil {
		return nil, err
	}
	if len(p.Attachments) > 0 {
		if list := formatAttachmentList(p); h.singleMessage {
			result.Messages[0].Text += "\n\n" + list
		} else {
			result.Messages = append(result.Messages, newTextMessage(prompt.User, list))
		}
	}
	return result, nil
}

func (h *Host) renderMessages(p *prompt.Prompt, args map[string]string, opts prompt.Options, scope Scope) (_ *prompt.Result, err error) {
	if h.symbolicArguments != nil && h.hasSymbolicArguments(p, args) {
		template, err := h.symbolicArguments.renderTemplate(p, scope, h.resultDirectives)
		if err != nil {
			return nil, err
		}
		return &prompt.Result{Description: p.Description, Messages: []prompt.Message{newTextMessage(prompt.User, template.text)}}, nil
	}
	if h.parseArguments != nil {
		if args, err = h.parseArguments(&p.Summary, args); err != nil {
			return nil, err
		}
	}
	result, err := p.Render(args, opts)
	if err != nil {
		return nil, err
	}
	if len(h.resultDirectives) > 0 {
		escapeMessages(result.Messages, scope, h.resultDirectives)
	}
	switch {
	case h.singleMessage:
		text, _ := flattenMessages(result.Messages)
		if h.symbolicArguments != nil && len(p.Arguments) == 0 {
			text = h.symbolicArguments.escapeText(text)
		}
		result.Messages = []prompt.Message{newTextMessage(prompt.User, text)}
	case h.dropsRoles:
		result.Messages = labelRoles(result.Messages)
	case h.dropsResources:
		for i, m := range result.Messages {
			if m.Kind == prompt.Resource {
				result.Messages[i] = newTextMessage(m.Role, m.FormatAsText())
			}
		}
	}
	return result, nil
}

// FormatResourceURI returns the URI of a skill's supporting file, with directive characters escaped.
func FormatResourceURI(packageName schema.Name, file string) string {
	return uriEscaper.Replace(prompt.FormatURI(packageName, file))
}

// formatAttachmentList lists a skill's files as resources, because the relative
// paths in its text cannot be resolved over MCP.
func formatAttachmentList(p *prompt.Prompt) string {
	const maxListed = 100
	lines := []string{"The skill's supporting files are not on disk. Read them as resources of this MCP server:"}
	for _, file := range p.Attachments[:min(len(p.Attachments), maxListed)] {
		lines = append(lines, "- "+FormatResourceURI(p.GetPackage().Name, file))
	}
	if omittedCount := len(p.Attachments) - maxListed; omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more, which the server lists", omittedCount))
	}
	return strings.Join(lines, "\n")
}

func newTextMessage(role prompt.Role, text string) prompt.Message {
	return prompt.Message{Role: role, Kind: prompt.Text, Text: text}
}

func hasRoles(messages []prompt.Message) bool {
	return slices.ContainsFunc(messages, func(m prompt.Message) bool { return m.Role != prompt.User })
}

// formatRoleLabel returns the line that precedes the message at index if it starts a turn, and otherwise "".
func formatRoleLabel(messages []prompt.Message, index int) string {
	if index > 0 && messages[index-1].Role == messages[index].Role {
		return ""
	}
	return "[" + string(messages[index].Role) + "]\n"
}

// labelRoles marks the start of each turn in the text. Files remain separate messages.
func labelRoles(messages []prompt.Message) (labeled []prompt.Message) {
	if !hasRoles(messages) {
		return messages
	}
	for i, m := range messages {
		if label := formatRoleLabel(messages, i); m.Kind == prompt.Text {
			m = newTextMessage(m.Role, label+m.Text)
		} else if label != "" {
			labeled = append(labeled, newTextMessage(m.Role, strings.TrimSpace(label)))
		}
		labeled = append(labeled, m)
	}
	return labeled
}

// flattenMessages joins messages into one text. The notes describe what that loses.
func flattenMessages(messages []prompt.Message) (text string, notes []string) {
	isLabeled := hasRoles(messages)
	if isLabeled {
		notes = append(notes, "message roles are exported as text labels")
	}
	var parts []string
	for i, m := range messages {
		part := m.FormatAsText()
		if isLabeled {
			part = formatRoleLabel(messages, i) + part
		}
		if parts = append(parts, part); m.Data != nil {
			notes = append(notes, m.URI+" is excluded because it is not text")
		}
	}
	return strings.Join(parts, "\n\n"), notes
}
