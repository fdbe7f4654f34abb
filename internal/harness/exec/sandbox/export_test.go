package sandbox

import "github.com/ohmo-dev/ohmo/internal/network/guard"

// SetGuard gives the proxy a test's resolver and dialer.
func (c *Config) SetGuard(g guard.Guard) { c.guard = &g }
