package jsonfile

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

var reference = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`)

// unsetError names a variable that a string refers to and the environment lacks.
type unsetError string

func (e unsetError) Error() string {
	return fmt.Sprintf("the environment variable %s is not set; set it, or replace ${%[1]s} with the value", string(e))
}

// expand fills in each ${VAR}. "$${VAR}" stands for the text "${VAR}".
func expand(text string) (string, error) {
	var err error
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		if strings.HasPrefix(ref, "$$") {
			return ref[1:]
		}
		name := ref[2 : len(ref)-1]
		value, ok := os.LookupEnv(name)
		if !ok && err == nil {
			err = unsetError(name)
		}
		return value
	})
	return text, err
}

// assign parses text into to. Blank text leaves it as it was.
func assign(text string, to reflect.Value, tag reflect.StructTag) error {
	if text = textfile.Trim(text); text == "" {
		return nil
	}
	if allowed := tag.Get("oneof"); allowed != "" {
		var err error
		if text, err = choose(text, strings.Split(allowed, ",")); err != nil {
			return err
		}
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	if custom, ok := to.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText([]byte(textfile.Plain(text)))
	}
	switch to.Kind() {
	case reflect.Bool:
		truth, ok := textfile.Truth(text)
		if !ok {
			return errors.New("must be true or false")
		}
		to.SetBool(truth)
	case reflect.Int:
		n, ok := positive(text)
		if !ok || n != math.Trunc(n) {
			return errors.New("must be a whole number above 0")
		}
		to.SetInt(int64(n))
	case reflect.Float64:
		n, ok := positive(text)
		if !ok {
			return errors.New("must be a number above 0")
		}
		to.SetFloat(n)
	default:
		to.SetString(text)
	}
	return nil
}

// positive parses a count or a duration, which is all that numbers are used for.
func positive(text string) (float64, bool) {
	n, err := strconv.ParseFloat(textfile.Plain(text), 64)
	return n, err == nil && n > 0 && n <= math.MaxInt32
}

var oneSeparator = strings.NewReplacer("-", "_", " ", "_")

func choose(text string, allowed []string) (string, error) {
	for _, choice := range allowed {
		if strings.EqualFold(oneSeparator.Replace(textfile.Keyword(text)), oneSeparator.Replace(choice)) {
			return choice, nil
		}
	}
	message := "must be one of " + strings.Join(allowed, ", ")
	if meant, ok := suggest.Nearest(text, allowed); ok {
		message += fmt.Sprintf("; did you mean %q?", meant)
	}
	return "", errors.New(message)
}

// URL is the address of a web service, without a trailing slash.
type URL string

// UnmarshalText refuses anything but an http or https address.
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("must be a URL that starts with https:// or http://")
	}
	parsed.Path, parsed.RawPath = strings.TrimRight(parsed.Path, "/"), strings.TrimRight(parsed.RawPath, "/")
	*u = URL(parsed.String())
	return nil
}

// Proxy is the address of a proxy.
type Proxy string

// UnmarshalText refuses what the HTTP client would refuse.
func (p *Proxy) UnmarshalText(text []byte) error {
	if _, err := httpclient.New(string(text)); err != nil {
		return err
	}
	*p = Proxy(text)
	return nil
}
