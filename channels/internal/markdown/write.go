package markdown

import "strings"

var oneCell = strings.NewReplacer("|", `\|`, "\n", " ")

// WriteTable returns rows of Markdown cells as a table, whose header is the first row.
func WriteTable(rows [][]string) string {
	columns := 0
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	var b strings.Builder
	for i, row := range rows {
		b.WriteString("|")
		for _, cell := range row {
			b.WriteString(" " + oneCell.Replace(strings.TrimSpace(cell)) + " |")
		}
		if i == 0 {
			b.WriteString(strings.Repeat(" |", columns-len(row)) + "\n|" + strings.Repeat("---|", columns))
		}
		b.WriteString("\n")
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// WriteQuote returns Markdown as a quotation.
func WriteQuote(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }

// JoinFilled trims texts, and joins those that are not blank.
func JoinFilled(separator string, texts []string) string {
	var filled []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			filled = append(filled, text)
		}
	}
	return strings.Join(filled, separator)
}
