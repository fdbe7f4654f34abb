package httpclient

import "testing"

func TestIsLocal(t *testing.T) {
	for want, hosts := range map[bool][]string{
		true:  {"127.0.0.1:8080", "[::1]", "LocalHost", "192.168.1.9", "10.0.0.2", "100.101.1.2", "[fd00::1]", "llama:8080", "mac.local.", "host.docker.internal"},
		false: {"", "api.example.com", "203.0.113.5", "172.32.0.1", "[2001:db8::1]", "localhost.example.com", "10.0.0.2.example.com"},
	} {
		for _, host := range hosts {
			if IsLocal("http://"+host+"/v1") != want {
				t.Errorf("%q: want %t", host, want)
			}
		}
	}
}
