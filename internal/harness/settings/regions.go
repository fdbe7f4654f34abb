package settings

import "strings"

// regionHosts pairs a vendor's host for mainland China with its international one. The paths are
// the same at both, and a key works at only one.
var regionHosts = [][2]string{
	{"api.moonshot.cn", "api.moonshot.ai"},
	{"dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"},
	{"open.bigmodel.cn", "api.z.ai"},
	{"api.siliconflow.cn", "api.siliconflow.com"},
	{"api.minimaxi.com", "api.minimax.io"},
	{"api-inference.modelscope.cn", "api-inference.modelscope.ai"},
}

// Regions returns a base URL as it is in each of its vendor's regions, or nothing if there is only one.
func Regions(baseURL string) (china, international string) {
	for _, hosts := range regionHosts {
		for _, host := range hosts {
			if path, ok := strings.CutPrefix(baseURL, "https://"+host); ok && (path == "" || path[0] == '/') {
				return "https://" + hosts[0] + path, "https://" + hosts[1] + path
			}
		}
	}
	return "", ""
}

// OtherRegion returns a base URL as it is in its vendor's other region, or "".
func OtherRegion(baseURL string) string {
	china, international := Regions(baseURL)
	if baseURL == china {
		return international
	}
	return china
}
