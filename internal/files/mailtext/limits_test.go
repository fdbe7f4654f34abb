package mailtext

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAMessageIsCutOnlyPastItsLimits(t *testing.T) {
	for over := range 2 {
		if m := read(t, "Subject: a\n\n"+strings.Repeat("a", 2<<20+over)); m.Cut != (over == 1) || len(m.Text) != 2<<20 {
			t.Errorf("%d bytes over gave %d, cut %t", over, len(m.Text), m.Cut)
		}
		m := read(t, "Content-Type: multipart/mixed; boundary=b\n\n"+strings.Repeat("--b\nContent-Type: image/png\n\nx\n", 500+over)+"--b--\n")
		if m.Cut != (over == 1) || len(m.Attachments) != 500 {
			t.Errorf("%d parts over gave %d, cut %t", over, len(m.Attachments), m.Cut)
		}
	}
}

func FuzzAnyMessageGivesTextAndSafeNames(f *testing.F) {
	f.Add("From: =?gbk?B?u+HS6Q==?= <a@b>\nSubject: a\nContent-Type: text/html; charset=koi8-r\nContent-Transfer-Encoding: quoted-printable\n\n<li><a href=http://a>b=FC</a>")
	f.Add("To: a, \"b\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Disposition: attachment; filename*0*=utf-8''%2E/a\nContent-Transfer-Encoding: base64\n\naGk=\n--b--")
	f.Fuzz(func(t *testing.T, source string) {
		m, err := Read(strings.NewReader(source))
		if err != nil {
			return
		}
		if !utf8.ValidString(m.String()) || strings.ContainsAny(m.Subject+m.From.String()+m.To.String(), "\r\n") {
			t.Errorf("%+q", m)
		}
		for _, a := range m.Attachments {
			if a.Name == "" || a.Name == ".." || strings.ContainsAny(a.Name, "/\\\r\n") {
				t.Errorf("an attachment is named %q", a.Name)
			}
		}
	})
}
