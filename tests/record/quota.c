/* A preload under which writes to files fail once the folder $QUOTA_OF holds $QUOTA_MIB. */
#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static __thread off_t used;

static int add_size(const char *path, const struct stat *file, int type, struct FTW *walk)
{
	used += type == FTW_F ? file->st_size : 0;
	return 0;
}

ssize_t write(int fd, const void *bytes, size_t count)
{
	ssize_t (*real)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
	const char *folder = getenv("QUOTA_OF"), *mib = getenv("QUOTA_MIB");
	struct stat file;

	used = 0;
	if (folder && mib && fd > STDERR_FILENO && !fstat(fd, &file) && S_ISREG(file.st_mode))
		nftw(folder, add_size, 8, FTW_PHYS);
	if (!used || used < strtol(mib, NULL, 10) << 20)
		return real(fd, bytes, count);
	errno = EDQUOT;
	return -1;
}
