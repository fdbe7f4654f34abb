// Package configs holds the files that users give to other services.
package configs

import _ "embed"

// SlackManifest is the JSON from which Slack makes an app for ohmo, in Socket Mode.
//
//go:embed slack-manifest.json
var SlackManifest string
