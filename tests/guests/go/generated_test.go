package shop

import "testing"

//line cases.tmpl:1
func TestGenerated(t *testing.T) {
	t.Fatal("from a template")
}
