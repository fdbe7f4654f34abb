package store

// SetChannelNote stores an adapter's note for a bot, or removes it if value is empty.
func (tx *Tx) SetChannelNote(bot, name, value string) error {
	if value == "" {
		return tx.Exec(`DELETE FROM channel_notes WHERE bot = $1 AND name = $2`, bot, name)
	}
	return tx.Exec(`INSERT INTO channel_notes (bot, name, value) VALUES ($1, $2, $3)
		ON CONFLICT (bot, name) DO UPDATE SET value = excluded.value`, bot, name, value)
}

// ChannelNote returns one of a bot's notes, or "".
func (tx *Tx) ChannelNote(bot, name string) (string, error) {
	return One(tx, Column[string], `SELECT coalesce(max(value), '') FROM channel_notes WHERE bot = $1 AND name = $2`, bot, name)
}

// ChannelNotes returns a bot's notes whose names start with prefix.
func (tx *Tx) ChannelNotes(bot, prefix string) (map[string]string, error) {
	rows, err := All(tx, func(n *[2]string) []any { return []any{&n[0], &n[1]} },
		`SELECT name, value FROM channel_notes WHERE bot = $1 AND substr(name, 1, length($2)) = $2`, bot, prefix)
	notes := make(map[string]string, len(rows))
	for _, row := range rows {
		notes[row[0]] = row[1]
	}
	return notes, err
}
