package text

import (
	"bytes"

	"golang.org/x/text/transform"
)

// lineBreaks turns CRLF and CR into LF. It never looks ahead, so a line of a stream is
// whole as soon as its CR has come.
type lineBreaks struct{ afterCR bool }

func (l *lineBreaks) Reset() { l.afterCR = false }

func (l *lineBreaks) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if l.afterCR && src[nSrc] == '\n' {
			nSrc = nSrc + 1
			l.afterCR = false
			continue
		}
		if nDst == len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		line, _, found := bytes.Cut(src[nSrc:min(len(src), nSrc+len(dst)-nDst)], []byte("\r"))
		nDst, nSrc = nDst+copy(dst[nDst:], line), nSrc+len(line)
		l.afterCR = found
		if found {
			dst[nDst] = '\n'
			nDst, nSrc = nDst+1, nSrc+1
		}
	}
	return nDst, nSrc, nil
}
