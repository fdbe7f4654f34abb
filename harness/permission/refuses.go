package permission

// Refuses returns a quick test of whether a path is closed, or outside the policy's roots. It takes
// absolute paths with no links, and judges them by name alone.
func (p Policy) Refuses(workDir string) func(path string) bool {
	r := newPathRules(p, workDir, ignoresCase)
	return func(path string) bool {
		return len(r.roots) > 0 && !underAny(r.key(path), r.roots) || r.whyClosed(path, path, nil) != ""
	}
}
