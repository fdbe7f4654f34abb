package settings

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// passedOn lists the variables that say where programs are, how they behave and what they act on. Any other may hold a secret.
var passedOn = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR TZ LANG LANGUAGE LC_* TMPDIR TMP TEMP XDG_* DISPLAY WAYLAND_DISPLAY CI
	OHMO_WORKSPACE OHMO_GATEWAY_PID OPENHARNESS_CONFIG_DIR OPENHARNESS_DATA_DIR
	EDITOR VISUAL PAGER HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
	SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM
	GIT_SSH GIT_SSH_COMMAND GIT_SSL_CAINFO GIT_EXEC_PATH GH_HOST GH_CONFIG_DIR DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG GNUPGHOME
	KUBECONFIG AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE CLOUDSDK_CONFIG CLOUDSDK_CORE_PROJECT CLOUDSDK_ACTIVE_CONFIG_NAME TF_WORKSPACE
	CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH MAKEFLAGS SDKROOT DEVELOPER_DIR
	GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOTOOLCHAIN GOWORK GOENV GOOS GOARCH CGO_*
	NODE_PATH NODE_OPTIONS NODE_EXTRA_CA_CERTS NVM_DIR NVM_BIN PNPM_HOME VOLTA_HOME BUN_INSTALL NPM_CONFIG_CACHE NPM_CONFIG_PREFIX NPM_CONFIG_REGISTRY
	PYTHON* VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE PYENV_ROOT PYENV_VERSION PIP_CACHE_DIR PIP_INDEX_URL UV_CACHE_DIR UV_INDEX_URL
	CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS JAVA_HOME GRADLE_USER_HOME MAVEN_HOME ANDROID_HOME DOTNET_ROOT
	GEM_HOME GEM_PATH RBENV_ROOT ASDF_DIR ASDF_DATA_DIR HOMEBREW_PREFIX NIX_PATH NIX_PROFILES NIX_SSL_CERT_FILE LOCALE_ARCHIVE
	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES*
	PROGRAMW6432 COMMONPROGRAMFILES* PSMODULEPATH PROCESSOR_* NUMBER_OF_PROCESSORS OS`)

var passwordInURL = regexp.MustCompile(`://[^/\s]*@`)

// Listed returns the variables of environ that any program may have: an MCP server, or a member's command.
func Listed(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToUpper(name)
		return passwordInURL.MatchString(value) || !slices.ContainsFunc(passedOn, func(pattern string) bool {
			prefix, isFamily := strings.CutSuffix(pattern, "*")
			return name == pattern || isFamily && strings.HasPrefix(name, prefix)
		})
	})
}

// OwnersEnviron is [Listed], with the variables that sandbox.pass_env names, and a proxy that has a password.
func (s *Settings) OwnersEnviron(environ []string) []string {
	listed := Listed(environ)
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); strings.HasSuffix(strings.ToUpper(name), "_PROXY") && passwordInURL.MatchString(value) {
			listed = append(listed, pair)
		}
	}
	for _, name := range s.written.Sandbox.PassEnv {
		if value, set := os.LookupEnv(name); set {
			listed = append(listed, name+"="+value)
		}
	}
	return listed
}
