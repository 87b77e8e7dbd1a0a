/* Who an upload is from, and which of its files counts. */
#include <stdlib.h>
#include <unistd.h>

#include "base/base.h"
#include "grade/grade_private.h"
#include "unit.h"

/* Makes ./class anew, with the files between the bars. Each holds its own name. */
static roster_t *download_of(const char *files)
{
    roster_t *roster = allocate(1, sizeof *roster);
    download_t download;
    strings_t names = {0};

    folder_remove("class");
    strings_split(&names, files, "|");
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join("class", names.items[i]), *folder = path_folder(path);

        CHECK(folder_make(folder) && file_write_text(path, path));
    }
    CHECK(download_read(&download, "class", "results", NULL));
    *roster = roster_of(&download);
    return roster;
}

/* The ids of those on the sheet who get the first upload's grade, or "held". */
static void check_owners(const char *files, const char *list, const char *wanted)
{
    sheet_t sheet;
    roster_t *roster = download_of(files);
    strings_t ids = {0};

    CHECK(file_write_text("sheet.csv", list) && sheet_read(&sheet, "sheet.csv", NULL));
    match_to_sheet(roster, &sheet);
    for (size_t i = 0; i < roster->count; i++)
        if (roster->students[i].person && (i == 0 || roster->students[i].sender == 0))
            strings_add(&ids, roster->students[i].person->id);
    if (roster->students[0].doubt)
        strings_add(&ids, "held");

    char *got = strings_join(&ids, " ");

    CHECK_TEXT(got ? got : "", wanted);
}

#define LIST "id,name,email\nbeta,Anna Lee,b@example.edu\n007,\"One, Student\",\n8,Twin,\n9,Twin,\n"

TEST(only_a_whole_id_email_or_unique_name_is_a_match)
{
    check_owners("BETA/mm.c", LIST, "beta");
    check_owners("7.c", LIST, "007");
    check_owners("b@example.edu_1_mm.c", LIST, "beta");
    check_owners("anna_lee/mm.c", LIST, "beta");
    check_owners("Student One/mm.c", LIST, "007");
    check_owners("lab-submissions/lab-beta/mm.c", LIST, "beta");
    check_owners("Lee, Anna/mm.c", LIST, "beta");
    check_owners("012/mm.c", "id\n12\n012\n", "012");
    check_owners("x-submissions/x-a/mm.c|x-submissions/x-b/mm.c", "id,name\n1,x a\nb,B\n", "held");
    check_owners("alpha-beta/mm.c", LIST, "held");
    check_owners("beta@guests.example.edu_1_mm.c", LIST, "held");
    check_owners("b/mm.c", LIST, "held");
    check_owners("Ann Alee/mm.c", LIST, "held");
    check_owners("Twin/mm.c", LIST, "held");
    check_owners("beta/mm.c|beta.c", LIST, "held");
    check_owners("lee/mm.c", "id,name\nlee,A\n2,Lee\n", "held");
}

TEST(a_platforms_number_is_not_a_students)
{
    check_owners("submission_8/mm.c", LIST, "held");
    check_owners("Nobody_8_assignsubmission_file/mm.c", LIST, "held");
    check_owners("leeanna_8_1_mm.c", LIST, "held");
    check_owners("stranger_8_1_mm.c", LIST, "held");
    check_owners("twin_8_1_mm.c", LIST, "8");
    check_owners("section_101_104_102_mm.c", "Student,ID,Section,Lab (1)\nA,101,,\nB,104,,\n",
                 "held");
    check_owners("leeanna_501_1_mm.c", LIST, "beta");
}

#define WORKSHEET(identifier, group, grade)                                                        \
    identifier ",Name,Status," group "," grade ",X (y),X (" grade ")\n"                            \
               "Participant 7,Other,,Blue,,,\nParticipant 41,One,,Red_1,,,\n"                      \
               "Participant 42,Two,,Red_1,,,\nParticipant 43,Three,,A_B,,,\n"                      \
               "Participant 44,Four,,A B,,,\n"

TEST(a_moodle_group_reaches_its_members_and_nobody_else)
{
    const char *english = WORKSHEET("Identifier", "Group", "Grade");

    check_owners("Red 1_7_assignsubmission_file/mm.c", english, "41 42");
    check_owners("Red 1_7_assignsubmission_file_mm.c", WORKSHEET("ID", "Gruppe", "Bewertung"),
                 "41 42");
    check_owners("Red 1_7_assignsubmission_file/mm.c", WORKSHEET("Tunniste", "Ryhma", "Arvosana"),
                 "held");
    check_owners("Green_7_assignsubmission_file/mm.c", english, "held");
    check_owners("A B_7_assignsubmission_file/mm.c", english, "held");
    check_owners("Red 1-Two_42_assignsubmission_file/mm.c", english, "42");
}

TEST(a_plain_roster_needs_one_heading_for_its_ids)
{
    static const char *const refused[] = {"1,A\n2,B\n", "Seat number,name\n1,A\n",
                                          "alpha_user\nb\n", "id,Student ID\n1,2\n",
                                          "Class of 2027\nid\n1\n"};
    sheet_t sheet;

    for (size_t i = 0; i < COUNT(refused); i++)
        CHECK(file_write_text("sheet.csv", refused[i]) && !sheet_read(&sheet, "sheet.csv", NULL));
    check_owners("2/mm.c", "Seat number,Name,StudentID\n2,A,1\n1,B,2\n", "2");
    check_owners("B Two/mm.c", "Last name,First name, student  id\nTwo,B,2\n", "2");
}

/* The file that counts for the first student, or else why none does. */
static void check_choice_in(const roster_t *roster, const char *wanted)
{
    static const char *const kinds[] = {[CHOICE_MISSING] = "missing",
                                        [CHOICE_UNREADABLE] = "unreadable",
                                        [CHOICE_HELD] = "held",
                                        [CHOICE_TROUBLE] = "trouble"};
    choice_t choice = choose_file(roster->students, "scratch", &DEFAULT_MACHINE);

    CHECK_TEXT(choice.kind == CHOICE_MADE ? choice.shown : kinds[choice.kind], wanted);
    folder_remove("scratch");
}

static void check_choice(const char *files, const char *wanted)
{
    check_choice_in(download_of(files), wanted);
}

TEST(the_file_is_mm_c_or_the_only_c_file)
{
    check_choice("a/mm.c|a/test.c|a/old/mm.c|a/mm-2.c|a/lab.tar", "a/mm.c");
    check_choice("a/z.c|a/x/y/MM.c", "a/x/y/MM.c");
    check_choice("a/alloc.c|a/mdriver.c|a/memlib.c|a/.hidden.c|a/__MACOSX/mm.c", "a/alloc.c");
    check_choice("a/notes.pdf", "missing");
    check_choice("a/lab.zip", "unreadable");
    check_choice("a/one.c|a/two.c", "held");
    check_choice("a/backup/mm.c|a/lab/src/mm.c", "held");
    check_choice("a/mm-1.c|a/mm-2.c", "held");
    check_choice("a/mm.c.txt", "held");
    check_choice("a/mm.c.txt|a/test.c", "held");
    check_choice("a/lab.zip|a/test.c", "held");
}

TEST(a_later_upload_counts_only_if_it_replaces_the_file)
{
    check_choice("a_1_5_mm.c|a_1_6_mm-1.c", "a_1_6_mm-1.c");
    check_choice("a_1_5_mm.c|a_1_6_mm_old.c", "a_1_5_mm.c");
    check_choice("a_1_5_mm.c|a_LATE_1_6_final.c", "held");
    check_choice("a_1_5_x.c|a_1_6_y.c", "held");
    check_choice("a@b.c_1_handin.c|a@b.c_2_handin.c", "a@b.c_2_handin.c");
    check_choice("a@b.c_1_mm.c|a@b.c_2_lab.tar", "held");
    check_choice("a@b.c_1_lab.tar|a@b.c_2_mm.c", "a@b.c_2_mm.c");
    check_choice("A_1_assignsubmission_file/mm.c|A_1_assignsubmission_file/mm (2).c",
                 "A_1_assignsubmission_file/mm (2).c");
}

TEST(a_link_counts_only_within_the_students_folder)
{
    const roster_t *roster = download_of("a/explicit.c|a/implicit.c|b/mm.c");

    CHECK(symlink("../b/mm.c", "class/a/mm.c") == 0);
    check_choice_in(roster, "held");
    CHECK(unlink("class/a/mm.c") == 0 && symlink("explicit.c", "class/a/mm.c") == 0);
    check_choice_in(roster, "a/mm.c");
}

TEST(a_test_that_was_on_time_is_not_graded_in_place_of_a_late_mm_c)
{
    roster_t *roster = download_of("a_1_5_test.c|a_LATE_1_6_mm.c");

    roster_keep_on_time(roster);
    check_choice_in(roster, "held");
}
