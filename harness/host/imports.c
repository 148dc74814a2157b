/* The MPI calls that a program and its libraries import. Nothing is run. */
#include "harness/host/imports.h"
#include "support/json.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <string.h>
#include <unistd.h>

/* The first reason is kept. */
static void set_unread(json_t *application, json_t *reason)
{
    if (json_object_get(application, "unread") == NULL)
        json_object_set(application, "unread", reason);
    json_decref(reason);
}

#ifdef HAVE_LIBELF
#include "harness/host/optional.h"
#include "support/memory.h"
#include "support/paths.h"
#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_FILES 1024
#define MAX_INCLUDE_DEPTH 4

/* clang-format off */
#define CALLS(F) F(elf_version) F(elf_begin) F(elf_end) F(elf_nextscn) F(elf_getdata) \
    F(elf_strptr) F(gelf_getehdr) F(gelf_getshdr) F(gelf_getdyn) F(gelf_getsym)
/* clang-format on */
static struct {
    CALLS(MB_OPTIONAL_MEMBER)
} lib;

/* The program, or a library that it would load. */
struct file {
    Elf *elf;
    int fd;
    GElf_Ehdr header;
    char *path;
    const char *name; /* as it was asked for */
    const struct file *loader;
};

struct reading {
    json_t *application;
    json_t *system_folders;
    struct file files[MAX_FILES]; /* in the order of loading, from the program */
    size_t count;
};

struct table {
    Elf_Data *data;
    size_t strings; /* the section that holds its names */
};

static struct table find_table(const struct file *file, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = lib.elf_nextscn(file->elf, at)) != NULL;)
        if (lib.gelf_getshdr(at, &header) != NULL && header.sh_type == type)
            return (struct table){lib.elf_getdata(at, NULL), header.sh_link};
    return (struct table){0};
}

/* The text of the next dynamic entry with this tag from *index on, or NULL. */
static const char *next_entry(const struct file *file, GElf_Sxword tag, int *index)
{
    struct table table = find_table(file, SHT_DYNAMIC);
    for (GElf_Dyn entry; lib.gelf_getdyn(table.data, (*index)++, &entry) != NULL;)
        if (entry.d_tag == tag)
            return lib.elf_strptr(file->elf, table.strings, entry.d_un.d_val) ?: "(unreadable)";
    return NULL;
}

static const char *first_entry(const struct file *file, GElf_Sxword tag)
{
    return next_entry(file, tag, &(int){0});
}

/* ---- Finding libraries as the loader would ---- */

static void close_file(struct file *file)
{
    lib.elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
}

/* NULL, or what is wrong with it. The file must be closed either way. */
static const char *open_file(const char *path, struct file *file)
{
    *file = (struct file){.path = mb_memory_or_exit(strdup(path))};
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        file->fd = -1;
        return "is not a plain file";
    }
    char start[2];
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd < 0)
        return "cannot be opened";
    if (pread(file->fd, start, 2, 0) == 2 && memcmp(start, "#!", 2) == 0)
        return "is a script; name the program that it starts";
    file->elf = lib.elf_begin(file->fd, ELF_C_READ, NULL);
    if (lib.gelf_getehdr(file->elf, &file->header) == NULL ||
        (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN))
        return "is not an ELF program or shared library";
    return NULL;
}

static bool try_library(struct reading *reading, const char *path)
{
    const GElf_Ehdr *program = &reading->files[0].header;
    struct file *file = &reading->files[reading->count];
    if (open_file(path, file) == NULL && file->header.e_machine == program->e_machine &&
        file->header.e_ident[EI_CLASS] == program->e_ident[EI_CLASS])
        return true;
    close_file(file);
    return false;
}

/* Try each folder of a list with colons, in which $ORIGIN is the folder of owner. */
static bool try_folders(struct reading *reading, const char *list, const struct file *owner,
                        const char *name)
{
    for (const char *at = list, *end; at != NULL && *at != '\0'; at = end + (*end == ':')) {
        end = strchrnul(at, ':');
        size_t token = strncmp(at, "$ORIGIN", 7) == 0     ? 7
                       : strncmp(at, "${ORIGIN}", 9) == 0 ? 9
                                                          : 0;
        const char *origin = token != 0 ? owner->path : at == end ? "./" : "";
        struct mb_path path;
        if (mb_path_format(&path, "%.*s%.*s/%s", (int)(basename(origin) - origin), origin,
                           (int)(end - at - token), at + token, name) == MB_OK &&
            try_library(reading, path.text))
            return true;
    }
    return false;
}

static void add_configured_folders(json_t *folders, const char *pattern, int depth)
{
    glob_t found = {0};
    if (depth < MAX_INCLUDE_DEPTH)
        glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *in = fopen(found.gl_pathv[i], "re");
        for (char line[PATH_MAX]; in != NULL && fgets(line, sizeof line, in) != NULL;) {
            const char *word = strtok(line, " \t\n");
            struct mb_path more;
            if (word != NULL && word[0] == '/')
                json_array_append_new(folders, mb_json_text(word));
            else if (word != NULL && strcmp(word, "include") == 0 &&
                     (word = strtok(NULL, " \t\n")) != NULL &&
                     mb_path_format(&more, "%s%s", word[0] == '/' ? "" : "/etc/", word) == MB_OK)
                add_configured_folders(folders, more.text, depth + 1);
        }
        if (in != NULL)
            fclose(in);
    }
    globfree(&found);
}

static bool find_library(struct reading *reading, const struct file *loader, const char *name)
{
    if (strchr(name, '/') != NULL)
        return try_library(reading, name);
    const char *run_path = first_entry(loader, DT_RUNPATH);
    for (const struct file *at = loader; run_path == NULL && at != NULL; at = at->loader)
        if (try_folders(reading, first_entry(at, DT_RPATH), at, name))
            return true;
    if (try_folders(reading, getenv("LD_LIBRARY_PATH"), reading->files, name) ||
        try_folders(reading, run_path, loader, name))
        return true;
    size_t i;
    const json_t *folder;
    json_array_foreach (reading->system_folders, i, folder)
        if (try_folders(reading, json_string_value(folder), loader, name))
            return true;
    return try_folders(reading, "/lib64:/usr/lib64:/lib:/usr/lib", loader, name);
}

static void add_libraries(struct reading *reading, const struct file *loader)
{
    const char *name;
    for (int index = 0; (name = next_entry(loader, DT_NEEDED, &index)) != NULL;) {
        size_t same = 1;
        while (same < reading->count && strcmp(reading->files[same].name, name) != 0)
            same++;
        if (same < reading->count)
            continue;
        if (reading->count == MAX_FILES || !find_library(reading, loader, name)) {
            set_unread(reading->application, mb_json_textf("its library %s was not found", name));
            continue;
        }
        reading->files[reading->count].name = name;
        reading->files[reading->count++].loader = loader;
    }
}

/* ---- Symbols ---- */

static bool cut_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    if (length <= cut || strcmp(name + length - cut, suffix) != 0)
        return false;
    name[length - cut] = '\0';
    return true;
}

/* Add the C name of the call that a symbol stands for, if it is one. */
static void add_call(json_t *calls, const char *symbol)
{
    char lower[128] = "";
    for (size_t i = 0; symbol[i] != '\0' && i + 1 < sizeof lower; i++) {
        if (!isalnum((unsigned char)symbol[i]) && symbol[i] != '_')
            return;
        lower[i] = (char)tolower((unsigned char)symbol[i]);
    }
    /* MPICH's mpi_f08 spells its profiling names pmpir_ and pmpixr_. */
    static const char *const prefixes[] = {"mpi_", "pmpi_", "pmpir_", "mpix_", "pmpix_", "pmpixr_"};
    char *name = NULL;
    for (size_t i = 0; i < MB_COUNT(prefixes); i++)
        if (strncmp(lower, prefixes[i], strlen(prefixes[i])) == 0)
            name = lower + strlen(prefixes[i]);
    if (name == NULL || !isalpha((unsigned char)name[0]))
        return;
    while (cut_suffix(name, "_"))
        continue;
    bool is_large = cut_suffix(name, "_large");
    static const char *const forms[] = {"_f08ts", "_f08", "_fts", "_f", "_cptr"};
    for (size_t i = 0; i < MB_COUNT(forms); i++)
        cut_suffix(name, forms[i]);
    /* Predefined callbacks, and MPI_SIZEOF, have no C call. */
    if (cut_suffix(name, "_fn") || cut_suffix(name, "_fn_null") || strncmp(name, "sizeof", 6) == 0)
        return;
    name[0] = (char)toupper((unsigned char)name[0]);
    json_t *call =
        mb_json_textf("MPI%s_%s%s", memchr(lower, 'x', (size_t)(name - lower)) ? "X" : "", name,
                      is_large ? "_c" : "");
    size_t at = 0;
    int order = 1;
    while (at < json_array_size(calls) &&
           (order = strcmp(json_string_value(call), json_string_value(json_array_get(calls, at)))) >
               0)
        at++;
    if (order != 0)
        json_array_insert(calls, at, call);
    json_decref(call);
}

enum use { DEFINES, IMPORTS, EITHER };

static bool has_symbol(const struct file *file, enum use use, const char *wanted)
{
    struct table table = find_table(file, SHT_DYNSYM);
    GElf_Sym symbol;
    for (int i = 0; lib.gelf_getsym(table.data, i, &symbol) != NULL; i++)
        if ((use == EITHER || (symbol.st_shndx == SHN_UNDEF) == (use == IMPORTS)) &&
            strcmp(lib.elf_strptr(file->elf, table.strings, symbol.st_name) ?: "", wanted) == 0)
            return true;
    return false;
}

#define CXX_WORLD "_ZN3MPI10COMM_WORLDE"

/* The library's own parts import every call. A profiling tool defines no PMPI_ name, so its calls
 * count as the program's. */
static bool is_part_of_mpi(const struct file *file)
{
    static const char *const symbols[] = {"PMPI_Init", "pmpi_init_", "pmpi_init_f08_", CXX_WORLD};
    static const char *const names[] = {"libmpi_ilp64.", "libmca_", "mca_"};
    for (size_t i = 0; i < MB_COUNT(symbols); i++)
        if (has_symbol(file, DEFINES, symbols[i]))
            return true;
    for (size_t i = 0; i < MB_COUNT(names); i++)
        if (strncmp(basename(file->path), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static void read_file(struct reading *reading, const struct file *file)
{
    json_t *application = reading->application;
    bool is_program = file->loader == NULL;
    struct table table = find_table(file, SHT_DYNSYM);
    bool has_sections = lib.elf_nextscn(file->elf, NULL) != NULL;
    if (is_program && has_sections && first_entry(file, DT_NEEDED) == NULL) {
        set_unread(application, json_string("it is linked statically"));
        return;
    }
    if (table.data == NULL || find_table(file, SHT_DYNAMIC).data == NULL) {
        set_unread(application,
                   mb_json_textf("%s%s is cut short, or has no table of symbols",
                                 is_program ? "it" : "its library ", is_program ? "" : file->name));
        return;
    }
    if (!is_program && is_part_of_mpi(file))
        return;
    GElf_Sym symbol;
    for (int i = 0; lib.gelf_getsym(table.data, i, &symbol) != NULL; i++) {
        const char *name = lib.elf_strptr(file->elf, table.strings, symbol.st_name);
        if (name == NULL)
            set_unread(application, mb_json_textf("%s is damaged", basename(file->path)));
        else if (symbol.st_shndx == SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_OBJECT)
            add_call(json_object_get(application, "calls"), name);
    }
    if (has_symbol(file, DEFINES, "PMPI_Init"))
        set_unread(application, json_string("it has an MPI library linked in"));
    if (has_symbol(file, EITHER, CXX_WORLD))
        set_unread(application, json_string("it uses MPI's C++ bindings, which hide its calls"));
    add_libraries(reading, file);
}

static void read_program(const char *path, json_t *application)
{
    static const char *const names[] = {CALLS(MB_OPTIONAL_NAME) NULL};
    if (!mb_optional_load("libelf.so.1", names, &lib) || lib.elf_version(EV_CURRENT) == EV_NONE) {
        set_unread(application, json_string("this host has no libelf.so.1 to read it with"));
        return;
    }
    struct reading *reading = mb_memory_or_exit(calloc(1, sizeof *reading));
    reading->application = application;
    reading->system_folders = json_array();
    add_configured_folders(reading->system_folders, "/etc/ld.so.conf", 0);
    /* $ORIGIN is the folder of the program itself, and not of a link to it. */
    char real[PATH_MAX];
    const char *fault = open_file(realpath(path, real) ?: path, &reading->files[reading->count++]);
    if (fault != NULL)
        set_unread(application, mb_json_textf("it %s", fault));
    for (size_t i = 0; fault == NULL && i < reading->count; i++)
        read_file(reading, &reading->files[i]);
    if (json_array_size(json_object_get(application, "calls")) == 0)
        set_unread(application,
                   json_string("it imports no MPI call, but may load MPI or have it linked in"));
    else if (has_symbol(reading->files, IMPORTS, "dlopen"))
        set_unread(application, json_string("it can load more code with dlopen"));
    while (reading->count > 0)
        close_file(&reading->files[--reading->count]);
    json_decref(reading->system_folders);
    free(reading);
}
#else
static void read_program(const char *path, json_t *application)
{
    (void)path;
    set_unread(application, json_string("matchbench was built without libelf"));
}
#endif

mb_status mb_imports_read(const char *path, json_t **application)
{
    if (access(path, F_OK) != 0 && errno != EACCES)
        return mb_fail(MB_ERR_ARG, "cannot read the application %s: %s", path, strerror(errno));
    *application = json_pack("{s:o, s:[]}", "name", mb_json_text(path), "calls");
    read_program(path, *application);
    return MB_OK;
}
