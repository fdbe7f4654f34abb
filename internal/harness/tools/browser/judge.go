package browser

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// facts is what a page says of a control and its form. describe in page.js makes it.
type facts struct {
	// Origin and Address are its frame's, the latter with no query.
	Origin, Address string
	// Label is its own, and Button that of the button which it would set off.
	Label, Button string
	Href          string
	// PlainLink means that Href is all there is to it.
	PlainLink bool
	// Field is set if it is one.
	Field                       *field
	Submits, Searches, InDialog bool
	// Method and Action are as the form writes them. Fields and Text are those of the form, or of what stands for one.
	Method, Action string
	Fields         []field
	Text           string
}

type field struct {
	Label, Name, Type, Autocomplete, Value string
	// Concealed marks a password or a secret, and Hidden a field that is not shown.
	Concealed, Hidden bool
}

// effect is what a step would do that needs the user's confirmation.
type effect int

const (
	harmless effect = iota
	signsIn
	sends
	deletes
	pays
)

func (e effect) needsConfirming() bool { return e >= sends }

// phrases matches any of a list. Those in Latin or Cyrillic letters match as whole words.
func phrases(list string) func(string) bool {
	return func(text string) bool {
		words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
		text = " " + strings.Join(words, " ") + " "
		for phrase := range strings.SplitSeq(list, ",") {
			if phrase = strings.TrimSpace(phrase); []rune(phrase)[0] < '\u2e80' {
				phrase = " " + phrase + " "
			}
			if strings.Contains(text, phrase) {
				return true
			}
		}
		return false
	}
}

var (
	saysPay = phrases(`pay, buy, purchase, order, book, reserve, donate, transfer, withdraw, subscribe, upgrade, renew, bid, rent, sell, charge,
		confirm booking, complete booking, confirm payment, make payment, complete payment, confirm reservation,
		bezahlen, kaufen, bestellen, buchen, payer, acheter, commander, réserver, pagar, comprar, reservar, paga, acquista, prenota, оплатить, купить,
		支付, 付款, 购买, 購買, 下单, 下單, 提交订单, 预订, 預訂, 预约, 預約, 转账, 充值, 捐, 購入, 注文, 予約, 결제, 구매`)
	saysDelete = phrases(`delete, remove, erase, discard, destroy, trash, revoke, deactivate, terminate, unsubscribe, close account, close my account,
		cancel booking, cancel reservation, cancel subscription, cancel plan, cancel membership, cancel my, cancel this,
		löschen, entfernen, kündigen, stornieren, supprimer, eliminar, borrar, excluir, elimina, удалить, 删除, 刪除, 移除, 清空, 注销账, 取消订, 取消预, 退订, 削除, 삭제`)
	saysSend = phrases(`send, submit, post, publish, reply, comment, tweet, share, invite, confirm, approve, merge, vote, sign up, register, create account,
		apply now, accept offer, rsvp, senden, absenden, bestätigen, envoyer, publier, confirmer, enviar, publicar, confirmar, invia, conferma, отправить,
		发送, 發送, 提交, 发布, 發佈, 发表, 回复, 确认, 確認, 注册, 送信, 投稿, 보내기, 전송`)
	saysYes    = phrases(`yes, ok, okay, continue, proceed, done, finish, complete, agree, accept, ja, oui, sí, да, 是, 确定, 確定, 继续, 完成, はい`)
	saysSignIn = phrases(`sign in, signin, log in, login, log on, verify, anmelden, se connecter, connexion, iniciar sesión, entrar, accedi, войти, 登录, 登入, 验证, ログイン, 로그인`)
	saysLook   = phrases(`search, find, filter, filters, sort, show, view, check availability, look up, preview, review, next, continue, back, previous, add to cart, add to basket, add to bag,
		suchen, weiter, rechercher, suivant, buscar, siguiente, 搜索, 搜尋, 查询, 筛选, 下一步, 上一步, 返回, 加入购物车, 検索, 次へ, 검색`)
	saysNoAct = phrases(`history, status, details, summary, policy, 记录, 详情`)
	saysCard  = phrases(`cc, card number, cardnumber, cvv, cvc, iban, 卡号`)
	saysDebit = phrases(`will be charged, will be debited, will be billed, 将扣, 將扣`)
	saysQuery = phrases(`q, s, query, search, keyword, keywords, filter, find, wd, 搜索`)
)

func judgeWords(text string) effect {
	switch {
	case saysPay(text):
		return pays
	case saysDelete(text):
		return deletes
	case saysSend(text):
		return sends
	}
	return harmless
}

var wordStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z])([A-Z])`) })

var (
	pathPays    = phrases(`pay, payment, payments, charge, charges, purchase, buy, order, orders, book, booking, bookings, reserve, reservations, transfer, transfers, donate`)
	pathDeletes = phrases(`delete, remove, destroy, erase, cancel, unsubscribe`)
	pathSends   = phrases(`send, sendmail, publish, reply, comment, comments, messages, invite`)
)

var trailingIDs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(/+[0-9a-fA-F-]*\d[0-9a-fA-F-]*)*/*$`) })

// judgeWrite goes by a request's method and the last part of its path that is no id.
func judgeWrite(method string, address *url.URL) effect {
	switch name := wordStart().ReplaceAllString(path.Base(trailingIDs().ReplaceAllString(address.Path, "")), "$1 $2"); {
	case method == "DELETE":
		return deletes
	case saysLook(name):
	case pathPays(name):
		return pays
	case pathDeletes(name):
		return deletes
	case pathSends(name):
		return sends
	}
	return harmless
}

// judge says what setting off a control would do.
func (f facts) judge() effect {
	said := judgeWords(f.Button)
	hasCard := f.has(func(d field) bool { return saysCard(d.Autocomplete + " " + d.Name + " " + d.Label) })
	switch {
	case f.Field != nil && !f.Submits:
		return harmless
	case f.PlainLink:
		return f.judgeLink()
	case said >= deletes && (f.Submits || !saysNoAct(f.Button) || said == deletes):
		return said
	case f.Submits && saysYes(f.Button) && saysDebit(f.Text),
		f.Submits && saysPay(f.Text) && f.has(func(d field) bool { return d.Autocomplete == "one-time-code" }):
		return pays
	case f.signsIn() && (!hasCard || saysSignIn(f.Button)): // A card's code is often in a password field.
		return signsIn
	case hasCard && (f.Submits || said == sends || saysYes(f.Button)):
		return pays
	case f.Submits:
		return f.judgeForm(said)
	case said == sends || saysYes(f.Button) && (f.InDialog || strings.Contains(f.Text, "?")):
		return max(said, judgeWords(f.Text))
	}
	return harmless
}

// judgeLink takes a link for a way to another page, unless it is a short order such as "Delete".
func (f facts) judgeLink() effect {
	if words := len(strings.Fields(f.Label)); saysDelete(f.Label) && words <= 3 {
		return deletes
	} else if words <= 3 && parse(f.Href).RawQuery != "" && !saysNoAct(f.Label) {
		return judgeWords(f.Label)
	}
	return harmless
}

// judgeForm takes a form for one that sends, unless it plainly looks something up or leads to the next step.
func (f facts) judgeForm(said effect) effect {
	byAddress := judgeWrite("", parse(f.Action))
	writes := f.has(func(d field) bool { return d.Type == "textarea" || d.Type == "file" })
	switch {
	case byAddress != harmless && f.Method == "post":
		return byAddress
	case f.Searches, f.Field != nil && (f.Field.Type == "search" || saysQuery(f.Field.Name+" "+f.Field.Label)) && f.Method != "post" && said == harmless:
		return harmless
	case said == harmless && !writes && (saysLook(f.Button) || f.Method == "get" || f.Method == "" && f.Action != ""):
		return harmless
	}
	return sends
}

// signsIn tells a sign-in from a form that asks for the password in order to do something else.
func (f facts) signsIn() bool {
	var passwords, others int
	for _, d := range f.Fields {
		switch {
		case d.Hidden, d.Type == "checkbox":
		case d.Autocomplete == "new-password", d.Type == "textarea":
			return false
		case d.Type == "password", d.Autocomplete == "one-time-code":
			passwords++
		default:
			others++
		}
	}
	if passwords > 1 || others > 2 || judgeWrite("", parse(f.Action)) != harmless {
		return false
	}
	return saysSignIn(f.Button) || passwords == 1 && (f.Submits || saysYes(f.Button)) && judgeWords(f.Text) < deletes
}

func (f facts) has(matches func(field) bool) bool {
	return slices.ContainsFunc(f.Fields, func(d field) bool { return !d.Hidden && matches(d) })
}

var (
	countdown = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^.*(\bleft\b|remaining|expire|\bheld\b|剩).*$`)
	})
	clockDigits = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\d+:\d\d(:\d\d)?|\d+ ?(s|sec|seconds|min|minutes|分|秒)`)
	})
	saysToken = phrases(`csrf, csrftoken, csrfmiddlewaretoken, xsrf, token, nonce, timestamp, ts, time`)
)

// hash changes with all that the user is asked about. It leaves out what differs each time that
// the same form is loaded: a countdown, and hidden fields that hold a token.
func (f facts) hash() string {
	f.Fields = slices.DeleteFunc(slices.Clone(f.Fields), func(d field) bool { return d.Hidden && (len(d.Value) >= 16 || saysToken(d.Name)) })
	f.Text = countdown().ReplaceAllStringFunc(f.Text, func(line string) string { return clockDigits().ReplaceAllString(line, "") })
	f.Action, _, _ = strings.Cut(f.Action, "?")
	text, _ := json.Marshal(f) // Strings always encode.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
