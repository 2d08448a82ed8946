package models

import "testing"

func TestLimit(t *testing.T) { t.Log(limit) }
