// Package version names this build.
package version

// Number is the release. The linker may override it with -X.
var Number = "0.2.0"
