package net

import (
	"context"
	"internal/nettrace"
	"internal/poll"
	"internal/proviso/control"
	"internal/stringslite"
	"os"
	"runtime"
	"slices"
	"syscall"
)

// Under control the loopback network is in memory, and there is no other.

// A provisoPort is a port of TCP, or the name of a Unix socket.
type provisoPort struct {
	thing     byte // stands for it in steps
	known     bool // the program has used it, so no other does
	listeners []provisoListener
}

type provisoListener struct {
	fd       *netFD
	ipv6only bool
	old      bool // init or TestMain has made it
}

var provisoPorts = map[any]*provisoPort{}

func provisoPortOf(key any) *provisoPort {
	control.Quiet()
	defer control.Loud()
	if provisoPorts[key] == nil {
		provisoPorts[key] = new(provisoPort)
	}
	return provisoPorts[key]
}

// provisoFreePort draws a port from the goroutine's own generator, so that two goroutines seldom meet here.
func provisoFreePort() int {
	const first, count = 32768, 28232
	for range 1000 {
		number := first + int(runtime.ProvisoRand()%count)
		port := provisoPortOf(number)
		control.Call("takes a port", control.Writes(&port.thing))
		known := port.known
		port.known = true
		control.Loud()
		if !known {
			return number
		}
	}
	control.GiveUp("uses too many ports")
	return 0
}

// takes reports whether the listener accepts connections to an address, which is nil for a Unix socket.
func (l provisoListener) takes(ip IP) bool {
	own, ok := l.fd.laddr.(*TCPAddr)
	switch {
	case !l.fd.pfd.ProvisoListening():
		return false
	case !ok || own.IP.Equal(ip):
		return true
	case ip.To4() != nil:
		return own.IP.IsUnspecified() && !l.ipv6only
	}
	return own.IP.IsUnspecified() && l.fd.family == syscall.AF_INET6
}

func provisoNewFD(net string, family int, laddr, raddr Addr) *netFD {
	fd := &netFD{family: family, sotype: syscall.SOCK_STREAM, net: net, laddr: laddr, raddr: raddr, isConnected: raddr != nil}
	fd.pfd.Sysfd = poll.ProvisoSocket
	fd.pfd.Init(net, false)
	return fd
}

// provisoTCP returns an address as the kernel would.
func provisoTCP(family int, ip IP, port int) *TCPAddr {
	if family == syscall.AF_INET {
		ip = ip.To4()
	}
	return &TCPAddr{IP: slices.Clone(ip), Port: port}
}

// provisoSocket takes the place of socket.
func provisoSocket(ctx context.Context, net string, family, sotype int, ipv6only bool, laddr, raddr sockaddr, prepare func(context.Context, string, string, syscall.RawConn) error) (*netFD, error) {
	addr := raddr
	if addr == nil {
		addr = laddr
	}
	if sotype != syscall.SOCK_STREAM {
		control.GiveUp("uses the network " + net + ", and only tcp and unix are in memory")
	}
	if _, err := addr.sockaddr(family); err != nil {
		return nil, err
	}
	if a, ok := addr.(*TCPAddr); ok && !a.isWildcard() && !a.IP.IsLoopback() {
		control.GiveUp("uses the address " + a.String() + ", and only the loopback network is in memory")
	}
	if prepare != nil {
		fd := provisoNewFD(net, family, nil, nil)
		if err := prepare(ctx, fd.ctrlNetwork(), addr.String(), newRawConn(fd)); err != nil {
			return nil, err
		}
	}
	switch a := addr.(type) {
	case *TCPAddr:
		if raddr == nil {
			return provisoListenTCP(net, family, ipv6only, a)
		}
		from, _ := laddr.(*TCPAddr)
		return provisoDialTCP(ctx, net, family, from, a)
	case *UnixAddr:
		if raddr == nil {
			return provisoListenUnix(net, &UnixAddr{Name: a.Name, Net: net})
		}
		return provisoDialUnix(ctx, net, &UnixAddr{Name: a.Name, Net: net})
	}
	return nil, syscall.EAFNOSUPPORT
}

func provisoListenTCP(net string, family int, ipv6only bool, a *TCPAddr) (*netFD, error) {
	ip, number := a.IP, a.Port
	if a.isWildcard() {
		ip = map[int]IP{syscall.AF_INET: IPv4zero, syscall.AF_INET6: IPv6unspecified}[family]
	}
	switch {
	case number == 0:
		number = provisoFreePort()
	case number < 1024:
		control.Distrust("listens on a port that needs privileges")
	}
	return provisoListen(number, net, family, ipv6only, provisoTCP(family, ip, number))
}

func provisoListenUnix(net string, a *UnixAddr) (*netFD, error) {
	if !provisoAbstract(a) {
		call := syscall.ProvisoPath(syscall.ProvisoCwd, a.Name, true)
		err := syscall.Mknod(a.Name, syscall.S_IFSOCK|0o777, 0)
		if err == syscall.EPERM { // as on macOS
			var fd int
			if fd, err = syscall.Open(a.Name, syscall.O_CREAT|syscall.O_EXCL, 0o777); err == nil {
				syscall.Close(fd)
			}
		}
		call.End()
		if err == syscall.EEXIST {
			err = syscall.EADDRINUSE
		}
		if err != nil {
			return nil, os.NewSyscallError("bind", err)
		}
	}
	return provisoListen(a.Name, net, syscall.AF_UNIX, false, a)
}

func provisoAbstract(a *UnixAddr) bool { return a.Name == "" || a.Name[0] == '@' || a.Name[0] == 0 }

func provisoListen(key any, net string, family int, ipv6only bool, addr Addr) (*netFD, error) {
	port := provisoPortOf(key)
	control.Call("listens on a socket", control.Writes(&port.thing))
	defer control.Loud()
	l := provisoListener{provisoNewFD(net, family, addr, nil), ipv6only, !control.Testing()}
	l.fd.pfd.ProvisoListen(&port.thing)
	for _, other := range port.listeners {
		clash := other.fd.pfd.ProvisoListening()
		switch a := addr.(type) {
		case *TCPAddr:
			clash = clash && (other.takes(a.IP) || l.takes(other.fd.laddr.(*TCPAddr).IP))
		case *UnixAddr:
			clash = clash && provisoAbstract(a)
		}
		if clash {
			return nil, os.NewSyscallError("bind", syscall.EADDRINUSE)
		}
	}
	port.known, port.listeners = true, slices.Insert(port.listeners, 0, l)
	return l.fd, nil
}

func provisoDialTCP(ctx context.Context, net string, family int, from, to *TCPAddr) (*netFD, error) {
	ip, number := IPv6loopback, 0
	if family == syscall.AF_INET {
		ip = IPv4(127, 0, 0, 1)
	}
	remote := ip
	if !to.isWildcard() {
		remote = to.IP
	}
	if from != nil {
		number = from.Port
	}
	if !from.isWildcard() {
		ip = from.IP
	}
	if number == 0 {
		number = provisoFreePort()
	}
	return provisoDial(ctx, to.Port, remote, net, family, func() (Addr, Addr) {
		return provisoTCP(family, ip, number), provisoTCP(family, remote, to.Port)
	})
}

func provisoDialUnix(ctx context.Context, net string, to *UnixAddr) (*netFD, error) {
	if !provisoAbstract(to) {
		if err := syscall.Stat(to.Name, new(syscall.Stat_t)); err != nil {
			return nil, os.NewSyscallError("connect", err)
		}
	}
	unnamed := ""
	if runtime.GOOS == "linux" {
		unnamed = "@"
	}
	return provisoDial(ctx, to.Name, nil, net, syscall.AF_UNIX, func() (Addr, Addr) {
		return &UnixAddr{Name: unnamed, Net: net}, &UnixAddr{Name: to.Name, Net: net}
	})
}

// provisoDial connects to a port. Each side gets addresses of its own.
func provisoDial(ctx context.Context, key any, ip IP, net string, family int, addrs func() (from, to Addr)) (*netFD, error) {
	port := provisoPortOf(key)
	control.Call("connects a socket", control.Writes(&port.thing))
	from, to := addrs()
	i := slices.IndexFunc(port.listeners, func(l provisoListener) bool { return l.takes(ip) })
	if i < 0 {
		if !port.known && key != 0 && key != 1 {
			control.Distrust("connects to " + to.String() + ", where it does not listen itself")
		}
		control.Loud()
		return nil, os.NewSyscallError("connect", syscall.ECONNREFUSED)
	}
	if port.listeners[i].old {
		control.KeepsAlive()
	}
	listener, client := port.listeners[i].fd, provisoNewFD(net, family, from, to)
	from, to = addrs()
	server := provisoNewFD(listener.net, listener.family, to, from)
	poll.ProvisoConnect(&client.pfd, &server.pfd, ip != nil)
	listener.pfd.ProvisoOffer(poll.ProvisoPending{FD: &server.pfd, Owner: server})
	if err := ctx.Err(); err != nil {
		client.Close()
		return nil, mapErr(err)
	}
	return client, nil
}

func (fd *netFD) provisoAccept() (*netFD, error) {
	owner, err := fd.pfd.ProvisoAccept()
	conn, _ := owner.(*netFD)
	return conn, err
}

func (fd *netFD) provisoWriteBuffers(v *Buffers) (int64, error) {
	n, err := fd.Write(slices.Concat(*v...))
	v.consume(int64(n))
	return int64(n), err
}

// provisoLookup resolves the names that need no DNS.
func provisoLookup(ctx context.Context, network, host string) (addrs []IPAddr, err error) {
	trace, _ := ctx.Value(nettrace.TraceKey{}).(*nettrace.Trace)
	if trace != nil && trace.DNSStart != nil {
		trace.DNSStart(host)
	}
	switch name := stringslite.TrimSuffix(host, "."); {
	case stringsEqualFold(name, "localhost") && ipVersion(network) == '6':
		addrs = []IPAddr{{IP: slices.Clone(IPv6loopback)}}
	case stringsEqualFold(name, "localhost"):
		addrs = []IPAddr{{IP: IPv4(127, 0, 0, 1)}}
	case !isDomainName(host) || stringsHasSuffixFold(name, ".invalid"):
		err = newDNSError(errNoSuchHost, host, "")
	default:
		control.GiveUp("looks up the host " + host + ", and only the loopback network is in memory")
	}
	if trace != nil && trace.DNSDone != nil {
		trace.DNSDone(ipAddrsEface(addrs), false, err)
	}
	return addrs, err
}

func provisoLookupHost(ctx context.Context, host string) ([]string, error) {
	addrs, err := provisoLookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	return []string{addrs[0].String()}, nil
}
