package frontmatter

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// Section returns the keys under a key. They may also be JSON within a quoted text. Any other value has none.
func (d Document) Section(key string) Document { return section(d.fields[key]) }

// Sections returns the entries of a list of sections. A plain word stands for a section with that as its name.
func (d Document) Sections(key string) (all []Document) {
	word := func(text string) Document {
		return Document{fields: map[string]yaml.Node{"name": {Kind: yaml.ScalarNode, Value: text}}}
	}
	if d.fields[key].Kind != yaml.SequenceNode {
		for _, text := range d.List(key) {
			all = append(all, word(text))
		}
		return all
	}
	for _, entry := range d.fields[key].Content {
		if entry.Kind == yaml.ScalarNode {
			all = append(all, word(entry.Value))
		} else {
			all = append(all, section(*entry))
		}
	}
	return all
}

func section(node yaml.Node) Document {
	var parsed yaml.Node
	if node.Kind == yaml.ScalarNode && yaml.Unmarshal([]byte(node.Value), &parsed) == nil && len(parsed.Content) > 0 {
		node = *parsed.Content[0]
	}
	if node.Kind != yaml.MappingNode {
		return Document{}
	}
	fields := map[string]yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		if value := cmp.Or(pair[1].Alias, pair[1]); value.Tag != "!!null" {
			fields[noSeparators.Replace(textfile.Keyword(pair[0].Value))] = *value
		}
	}
	return Document{fields: fields}
}
