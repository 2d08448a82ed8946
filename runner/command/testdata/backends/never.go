//go:build never

package models

const limit = 4
