// Each of these repeats the stub X1 that many times.
#define X4(i) X1(4*(i)); X1(4*(i)+1); X1(4*(i)+2); X1(4*(i)+3)
#define X16(i) X4(4*(i)); X4(4*(i)+1); X4(4*(i)+2); X4(4*(i)+3)
#define X64(i) X16(4*(i)); X16(4*(i)+1); X16(4*(i)+2); X16(4*(i)+3)
#define X256(i) X64(4*(i)); X64(4*(i)+1); X64(4*(i)+2); X64(4*(i)+3)
#define X1024(i) X256(4*(i)); X256(4*(i)+1); X256(4*(i)+2); X256(4*(i)+3)
#define X4096(i) X1024(4*(i)); X1024(4*(i)+1); X1024(4*(i)+2); X1024(4*(i)+3)
