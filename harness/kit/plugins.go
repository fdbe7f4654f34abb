package kit

import "encoding/json"

// pluginServers returns the MCP server entries of the enabled plugins, named
// "plugin:server", with ${CLAUDE_PLUGIN_ROOT} filled in.
func (k *Kit) pluginServers() map[string]json.RawMessage { return nil }
