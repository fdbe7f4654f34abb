package browser

import (
	"fmt"
	"strings"
	"testing"
)

func TestAStepIsJudgedByItsControlAndItsForm(t *testing.T) {
	const pay, remove, send = "Pay, order or book", "Delete or cancel", "Send this"
	cases := []struct{ heading, html string }{
		{pay, `<button id=it>Place your order</button>`},
		{pay, `<button id=it>立即支付</button>`},
		{pay, `<button id=it aria-label="Close">Buy now</button>`},
		{pay, `<form method=post><input aria-label=Number autocomplete=cc-number><button id=it>Continue</button></form>`},
		{pay, `<form method=post action=/checkout/pay><button id=it>Next</button></form>`},
		{pay, `<form method=post><input aria-label=Password type=password><button id=it>Sign in and pay</button></form>`},
		{pay, `<form method=post><input aria-label="Card number"><input aria-label=CVC type=password><button id=it>Continue</button></form>`},
		{"", `<form method=post><input aria-label="Card number"><input aria-label=Password type=password><button id=it>Log in</button></form>`},
		{pay, `<form method=post action=/checkout>Your saved card will be charged €50. <button id=it>Continue</button></form>`},
		{pay, `<form method=post>Enter the code to transfer €500. <input aria-label=Code autocomplete=one-time-code><button id=it>Verify</button></form>`},
		{"", `<form method=post>Enter the code to sign in. <input aria-label=Code autocomplete=one-time-code><button id=it>Verify</button></form>`},
		{remove, `<a id=it href="/notes/3?do=1">Delete</a>`},
		{remove, `<button id=it><img alt="Remove" width=20 height=20></button>`},
		{remove, `<div role=dialog>Delete these 3 photos? <button id=it>OK</button></div>`},
		{send, `<form method=post>To delete your account, give your password. <input aria-label=Password type=password><button id=it>Confirm</button></form>`},
		{send, `<form method=post><textarea aria-label=Text></textarea><button id=it>Continue</button></form>`},
		{send, `<form method=post><input aria-label=Nimi><button id=it>Lähetä</button></form>`},
		{send, `<div><input id=it aria-label=Message><button>➤</button></div>`},
		{"", `<form method=post><input aria-label=Email><input aria-label=Password type=password><button id=it>Submit</button></form>`},
		{"", `<form method=post><input aria-label=Email><button id=it>Next</button></form>`},
		{"", `<form action=/find><input id=it name=q aria-label=Words></form>`},
		{"", `<a id=it href="/help/1">How to delete an account or pay a bill</a>`},
		{"", `<a id=it href="/orders?year=2031">Order history</a>`},
		{"", `<button id=it>Add to cart</button>`},
		{"", `<div role=dialog>We use cookies. <button id=it>Accept all</button></div>`},
		{"", `<form method=post><label><input id=it type=checkbox> Delete after sending</label><button>Send</button></form>`},
	}
	f := newFixture(t)
	var page strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&page, "<section><p>This paragraph begins the case %d, and ends it.</p>%s</section>", i, c.html)
	}
	f.show(page.String())
	// Its reference is found by counting the controls before it.
	controls := 0
	count := func(html string) int {
		return strings.Count(html, "<button") + strings.Count(html, "<input") + strings.Count(html, "<a ") + strings.Count(html, "<textarea")
	}
	for _, c := range cases {
		before, _, _ := strings.Cut(c.html, " id=it")
		a := arguments{Action: "click", Ref: fmt.Sprint("e", controls+count(before+" "))}
		if strings.HasSuffix(before, "<input") && !strings.Contains(c.html, "checkbox") {
			a.Action, a.Text = "press", new("Enter")
		}
		if got := f.prepared(a).Heading; !strings.HasPrefix(got, c.heading) || c.heading == "" && got != "" {
			t.Errorf("%s asks %q, want %q", c.html, got, c.heading)
		}
		controls += count(c.html)
	}
}

func TestAWriteThatNobodyConfirmedIsHeldBack(t *testing.T) {
	f := newFixture(t)
	f.show(`<button onclick="fetch('/notes/3', {method: 'DELETE'}); fetch('/api/sendMail', {method: 'POST'}); fetch('/orders/17/', {method: 'POST'}); fetch('/seen', {method: 'POST'})">×</button>`)
	click := f.on("click", "button")
	f.contains(f.do(click), "was held back", "confirm")
	f.contains(f.wantWrites(1), "POST /seen")
	click.Confirm = true
	f.contains(f.prepared(click).Proposal, "Clicking “×”")
	f.do(click)
	f.contains(f.wantWrites(5), "DELETE /notes/3", "POST /api/sendMail", "POST /orders/17/")
}
