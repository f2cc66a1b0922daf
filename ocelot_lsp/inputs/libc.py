"""What Ocelot knows about the C library's functions."""

import ctypes
import re
from functools import cache


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _with_large_files(text: str) -> frozenset[str]:
    """glibc has each of these again under a name that ends in 64."""
    return _names(text) | {f"{name}64" for name in text.split()}


FILLS_FIRST = _names(
    "memcpy memmove memset bzero strcpy strncpy stpcpy strlcpy sprintf snprintf vsprintf vsnprintf fgets fread"
)
_DESCRIBES_FILE = _with_large_files("stat lstat fstat fstatat") | {"tcgetattr"}
FILLS_STRUCT = _DESCRIBES_FILE | _with_large_files("glob") | {"wordexp"}
LEAVES_CONTENT = _names("free expect va_start va_end va_copy prefetch")
TAKES_CHARACTER = _names("tolower toupper isalpha isdigit isalnum isspace isupper islower isxdigit ispunct isprint")
FORMAT_POSITION = {
    **dict.fromkeys(_names("printf vprintf scanf vscanf warn warnx vwarn vwarnx"), 0),
    **dict.fromkeys(_names("fprintf vfprintf sprintf vsprintf dprintf vdprintf asprintf vasprintf"), 1),
    **dict.fromkeys(_names("fscanf vfscanf sscanf vsscanf syslog vsyslog err errx verr verrx"), 1),
    **dict.fromkeys(_names("snprintf vsnprintf"), 2),
}
READS_STDIN = _names("stdin scanf vscanf getchar getchar_unlocked gets")
PRINTS = {"stdout": _names("stdout printf vprintf puts putchar putchar_unlocked"), "stderr": _names("stderr perror")}
# They change nothing but errno and what their arguments point to.
_STATELESS = re.compile(
    r"(__)?(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|ilogb|pow|sqrt|cbrt|hypot|erfc?|tgamma|[jy][01n]"
    r"|fabs|floor|ceil|trunc|l?l?round|l?l?rint|nearbyint|fmod|remainder|remquo|modf|frexp|ldexp|scalbl?n|copysign"
    r"|nextafter|fm(in|ax|a)|fdim|nan|isnan|isinf|finite|signbit|fpclassify)[fl]?"
    r"|mem(cpy|move|set|cmp|r?chr|mem|ccpy|pcpy)|b(zero|copy|cmp|search)|qsort|l?l?(abs|div)|[nh]to[nh][sl]"
    r"|st[rp]n?cpy|strn?(cat|len|dup|(case)?cmp)|str(r?chr|chrnul|(case)?str|c?spn|pbrk|sep|tok_r|to(u?ll?|l?d|f))"
    r"|ato(i|ll?|f)|to(lower|upper)|is(alpha|alnum|x?digit|space|upper|lower|punct|print|graph|cntrl|blank|ascii)"
    r"|__ctype_\w+_loc|__errno_location|v?sn?printf|v?sscanf|(m|c|re)alloc|free"
)
# They act on a stream, which a test opens and closes, or they only report.
_TRACELESS = re.compile(
    r"v?f?printf|f?put[sc]|putchar|perror|fwrite|fflush|stdout|stderr|v?fscanf|fget[sc]|getc|ungetc|fread|feof|ferror"
    r"|clearerr|fseek|ftell|rewind|fclose|getline|strerror|__assert_fail|abort|__builtin_\w+|__sync_\w+|__atomic_\w+"
)
ALLOCATORS = {
    "malloc": "void*(unsigned long)",
    "calloc": "void*(unsigned long,unsigned long)",
    "realloc": "void*(void*,unsigned long)",
    "reallocarray": "void*(void*,unsigned long,unsigned long)",
    "aligned_alloc": "void*(unsigned long,unsigned long)",
    "strdup": "char*(char*)",
    "strndup": "char*(char*,unsigned long)",
}
ERRNO = "__errno_location"  # what the macro calls
FREE = "void(void*)"
JUMP_BUFFER_ELEMENT = "struct __jmp_buf_tag"  # what a parameter of the type jmp_buf points to
OPENS_DESCRIPTOR = _with_large_files("open openat creat mkstemp mkostemp") | _names("shm_open socket accept accept4")
# These really happen, and tests check that they do, since nothing else would show a missing one.
OBSERVED = _names(
    "fclose pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_rwlock_rdlock pthread_rwlock_wrlock"
    " pthread_rwlock_unlock pthread_spin_lock pthread_spin_unlock mtx_lock mtx_unlock sem_wait sem_post"
)


# The calls that are stubbed: they could do harm, or made-up descriptors, paths and delays would tie a test to the
# machine. The result of these is 0 or -1.
STATUS = (
    _names(
        "remove unlink unlinkat rmdir rename renameat mkdir mkdirat mkfifo mknod link linkat symlink symlinkat chmod"
        " fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimens shm_unlink"
        " execl execlp execle execv execvp execve execvpe fexecve daemon kill killpg sigqueue"
        " connect bind listen shutdown setsockopt"
        " mount umount umount2 reboot chroot setuid setgid sethostname settimeofday clock_settime"
        " close fsync fdatasync flock access closedir chdir fchdir usleep nanosleep pause tcsetattr gethostname"
    )
    | _with_large_files("truncate ftruncate")
    | _DESCRIBES_FILE
)
# The result of these is a count of bytes, or -1.
TRANSFER = _names("send sendto recv recvfrom read write readlink") | _with_large_files("pread pwrite")
HARMFUL = (
    STATUS
    | TRANSFER
    | _with_large_files("glob globfree scandir ftw nftw")
    | _names("wordexp wordfree")
    | _with_large_files("fopen freopen open openat creat mkstemp mkostemp fcntl lseek readdir")
    | _names(
        "mkdtemp shm_open system popen pclose fork vfork posix_spawn posix_spawnp wait waitpid"
        " socket accept accept4 sendmsg recvmsg getaddrinfo gethostbyname syslog vsyslog ioctl"
        " sleep alarm getenv secure_getenv isatty fdopen dup2 writev readv poll select opendir getpwnam getpwuid"
    )
)
NAMED_LIKE_STRUCTS = _with_large_files("stat flock")
_RTLD_DL_SYMENT, _ST_INFO, _STT_FUNC = 1, 4, 2  # from <dlfcn.h> and <elf.h>


def is_stateless(name: str) -> bool:
    return bool(_STATELESS.fullmatch(name))


def leaves_no_trace(name: str) -> bool:
    """Say whether a later test in the same process is sure not to notice that this function was called."""
    return is_stateless(name) or bool(_TRACELESS.fullmatch(name))


@cache
def _libraries() -> tuple[ctypes.CDLL, ...]:
    try:
        return ctypes.CDLL("libc.so.6"), ctypes.CDLL("libm.so.6")
    except OSError:
        return ()  # not glibc, so the linker is asked instead


def defines(symbol: str) -> bool:
    """Say whether libc or libm is known to have the symbol."""
    return symbol.isascii() and any(hasattr(library, symbol) for library in _libraries())


def defines_function(symbol: str) -> bool:
    """Say whether libc or libm is known to have the symbol, and not as a variable."""
    if not defines(symbol):
        return False
    address = next(getattr(library, symbol) for library in _libraries() if hasattr(library, symbol))
    place, entry = (ctypes.c_void_p * 4)(), ctypes.POINTER(ctypes.c_ubyte)()
    ctypes.CDLL(None).dladdr1(address, place, ctypes.byref(entry), _RTLD_DL_SYMENT)
    return bool(entry) and entry[_ST_INFO] & 0xF == _STT_FUNC
