package skills

import (
	"slices"
	"strings"
)

// Learned is a procedure that one person has taught. Its JSON form is stored.
type Learned struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Text        string `json:"text"`
	// Amends means that Text corrects the skill of that name, whose own files stay as they are.
	Amends bool `json:"amends,omitempty"`
}

// WithLearned returns sorted skills with what a person has taught. It leaves all as it is.
func WithLearned(all []Skill, learned []Learned) []Skill {
	all = slices.Clone(all)
	for _, l := range learned {
		i, exists := slices.BinarySearchFunc(all, strings.ToLower(l.Name), func(s Skill, name string) int { return strings.Compare(strings.ToLower(s.Name), name) })
		// The empty front matter keeps the text from bringing its own, with allowed-tools.
		own := Skill{Name: l.Name, Description: l.Description, ForUser: true, ForModel: true, Personal: true, text: "---\n---\n" + l.Text, terms: new(terms)}
		switch {
		case l.Amends && exists:
			all[i].corrections, all[i].Personal = l.Text, true
		case l.Amends: // Its skill is not here.
		case exists:
			all[i] = own
		default:
			all = slices.Insert(all, i, own)
		}
	}
	return all
}
