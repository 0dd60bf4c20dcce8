BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);
INSERT INTO "alembic_version" VALUES('e43177bfe90b');
CREATE TABLE assignment (
    id VARCHAR(32) NOT NULL PRIMARY KEY, name VARCHAR(128) NOT NULL UNIQUE, duedate DATETIME,
    course_id VARCHAR(128) NOT NULL REFERENCES course (id)
);
INSERT INTO "assignment" VALUES('ded42ef0aa1144d0aa9cb6d91c84314c','hw',NULL,'');
CREATE TABLE base_cell (
    id VARCHAR(32) NOT NULL PRIMARY KEY, name VARCHAR(128) NOT NULL,
    notebook_id VARCHAR(32) NOT NULL REFERENCES notebook (id), type VARCHAR(50),
    UNIQUE (name, notebook_id, type)
);
INSERT INTO "base_cell" VALUES('0644280f9f5d4179a9c2dbb9a5150246','split_diagnostic','340ee3142c34447e9448f3e4e20e82d6','SolutionCell');
INSERT INTO "base_cell" VALUES('4f3eb5d658964bb4be0f940df5115e6b','split_diagnostic_check','340ee3142c34447e9448f3e4e20e82d6','GradeCell');
INSERT INTO "base_cell" VALUES('3c90f93285c54151a04e582aaf89b24a','essay_error_rate','340ee3142c34447e9448f3e4e20e82d6','SolutionCell');
INSERT INTO "base_cell" VALUES('e219af12d27141d1a75125436a6a520a','essay_error_rate','340ee3142c34447e9448f3e4e20e82d6','GradeCell');
CREATE TABLE comment (
    id VARCHAR(32) NOT NULL PRIMARY KEY, notebook_id VARCHAR(32) REFERENCES submitted_notebook (id),
    cell_id VARCHAR(32) REFERENCES base_cell (id), auto_comment TEXT, manual_comment TEXT,
    UNIQUE (cell_id, notebook_id)
);
INSERT INTO "comment" VALUES('b749d6b93fbd4c6f963f164a64396cae','713af5a7e4c04aee80cc84adb3fbe56b','0644280f9f5d4179a9c2dbb9a5150246',NULL,NULL);
INSERT INTO "comment" VALUES('67c107f94eb746b6ae14f4a5d5e8b05d','713af5a7e4c04aee80cc84adb3fbe56b','3c90f93285c54151a04e582aaf89b24a',NULL,'Say why.');
INSERT INTO "comment" VALUES('51226114cd374ec29081d80657eb25cc','20ad6072cd854b24ba6acb38fd9be467','0644280f9f5d4179a9c2dbb9a5150246',NULL,NULL);
INSERT INTO "comment" VALUES('0abf431545c3475eaa54f45292504645','20ad6072cd854b24ba6acb38fd9be467','3c90f93285c54151a04e582aaf89b24a',NULL,NULL);
INSERT INTO "comment" VALUES('d7bf1a5deca2449ebeb2175dc6953d09','9927af5652a2478dbc81b155938a5d35','0644280f9f5d4179a9c2dbb9a5150246',NULL,NULL);
INSERT INTO "comment" VALUES('3a32c2f02b34492d951e2be297b77de3','9927af5652a2478dbc81b155938a5d35','3c90f93285c54151a04e582aaf89b24a',NULL,NULL);
CREATE TABLE course (id VARCHAR(128) NOT NULL PRIMARY KEY);
INSERT INTO "course" VALUES('');
CREATE TABLE grade (
    id VARCHAR(32) NOT NULL PRIMARY KEY, notebook_id VARCHAR(32) REFERENCES submitted_notebook (id),
    cell_id VARCHAR(32) REFERENCES base_cell (id),
    auto_score FLOAT, manual_score FLOAT, extra_credit FLOAT, needs_manual_grade BOOLEAN NOT NULL,
    UNIQUE (cell_id, notebook_id)
);
INSERT INTO "grade" VALUES('436f4e9166f74d1fa447801f07703043','713af5a7e4c04aee80cc84adb3fbe56b','4f3eb5d658964bb4be0f940df5115e6b',6.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('6aea5184a7f74575870aee255707a99a','713af5a7e4c04aee80cc84adb3fbe56b','e219af12d27141d1a75125436a6a520a',NULL,3.0,0.5,0);
INSERT INTO "grade" VALUES('2afa906804a44ce3a2029a4a926bfe00','20ad6072cd854b24ba6acb38fd9be467','4f3eb5d658964bb4be0f940df5115e6b',6.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('1dc429fa01174ac188f84d059b841343','20ad6072cd854b24ba6acb38fd9be467','e219af12d27141d1a75125436a6a520a',NULL,NULL,NULL,1);
INSERT INTO "grade" VALUES('596ba5c563ba428d9c04a4870a234ddc','9927af5652a2478dbc81b155938a5d35','4f3eb5d658964bb4be0f940df5115e6b',6.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('b03d85863cf645ad957bff2d7c3926af','9927af5652a2478dbc81b155938a5d35','e219af12d27141d1a75125436a6a520a',NULL,1.0,NULL,0);
CREATE TABLE grade_cells (
    id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES base_cell (id), max_score FLOAT NOT NULL, cell_type VARCHAR(8) NOT NULL
);
INSERT INTO "grade_cells" VALUES('4f3eb5d658964bb4be0f940df5115e6b',6.0,'code');
INSERT INTO "grade_cells" VALUES('e219af12d27141d1a75125436a6a520a',4.0,'markdown');
CREATE TABLE notebook (
    id VARCHAR(32) NOT NULL PRIMARY KEY, name VARCHAR(128) NOT NULL,
    assignment_id VARCHAR(32) REFERENCES assignment (id), kernelspec VARCHAR(1024),
    UNIQUE (name, assignment_id)
);
INSERT INTO "notebook" VALUES('340ee3142c34447e9448f3e4e20e82d6','hw','ded42ef0aa1144d0aa9cb6d91c84314c','{"display_name": "Python 3", "language": "python", "name": "python3"}');
CREATE TABLE solution_cells (id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES base_cell (id));
INSERT INTO "solution_cells" VALUES('0644280f9f5d4179a9c2dbb9a5150246');
INSERT INTO "solution_cells" VALUES('3c90f93285c54151a04e582aaf89b24a');
CREATE TABLE source_cell (
    id VARCHAR(32) NOT NULL PRIMARY KEY, name VARCHAR(128) NOT NULL, cell_type VARCHAR(8) NOT NULL,
    locked BOOLEAN NOT NULL, source TEXT, checksum VARCHAR(128), notebook_id VARCHAR(32) REFERENCES notebook (id),
    UNIQUE (name, notebook_id)
);
INSERT INTO "source_cell" VALUES('939d9c9a77644a9289fca003b181ae2c','split_diagnostic','code',0,'# Each student has their own.','6470941620dbf3d8cf8e1fe2da93161f','340ee3142c34447e9448f3e4e20e82d6');
INSERT INTO "source_cell" VALUES('c36750efc51541329e30652ddd3a7762','split_diagnostic_check','code',1,'raise RuntimeError("Grade with `gabarito grade`, or with the nbgrader_config.py that `gabarito init` writes.")','3a29a24255da8439e9b9f149faf99e8b','340ee3142c34447e9448f3e4e20e82d6');
INSERT INTO "source_cell" VALUES('edd06f8eed154c3d813e027ead4d531b','essay_error_rate','markdown',0,'YOUR ANSWER HERE','1b74d1a840d1dabc4a6ac9d3baa1786f','340ee3142c34447e9448f3e4e20e82d6');
CREATE TABLE student (
    id VARCHAR(128) NOT NULL PRIMARY KEY,
    first_name VARCHAR(128), last_name VARCHAR(128), email VARCHAR(128), lms_user_id VARCHAR(128)
);
INSERT INTO "student" VALUES('s001','Simulated','s001','s001@example.org',NULL);
INSERT INTO "student" VALUES('s002','Simulated','s002','s002@example.org',NULL);
INSERT INTO "student" VALUES('s003','Simulated','s003','s003@example.org',NULL);
CREATE TABLE submitted_assignment (
    id VARCHAR(32) NOT NULL PRIMARY KEY, assignment_id VARCHAR(32) REFERENCES assignment (id),
    student_id VARCHAR(128) REFERENCES student (id), timestamp DATETIME, extension DATETIME,
    UNIQUE (assignment_id, student_id)
);
INSERT INTO "submitted_assignment" VALUES('9377530a632d4c919c8dd96a7befa18e','ded42ef0aa1144d0aa9cb6d91c84314c','s001',NULL,NULL);
INSERT INTO "submitted_assignment" VALUES('ff95bece27024f678e838a8c16dc57dd','ded42ef0aa1144d0aa9cb6d91c84314c','s002',NULL,NULL);
INSERT INTO "submitted_assignment" VALUES('fe146259912544d9a466e2a0aabfffc7','ded42ef0aa1144d0aa9cb6d91c84314c','s003',NULL,NULL);
CREATE TABLE submitted_notebook (
    id VARCHAR(32) NOT NULL PRIMARY KEY, assignment_id VARCHAR(32) REFERENCES submitted_assignment (id),
    notebook_id VARCHAR(32) REFERENCES notebook (id), flagged BOOLEAN, late_submission_penalty FLOAT,
    UNIQUE (notebook_id, assignment_id)
);
INSERT INTO "submitted_notebook" VALUES('713af5a7e4c04aee80cc84adb3fbe56b','9377530a632d4c919c8dd96a7befa18e','340ee3142c34447e9448f3e4e20e82d6',0,NULL);
INSERT INTO "submitted_notebook" VALUES('20ad6072cd854b24ba6acb38fd9be467','ff95bece27024f678e838a8c16dc57dd','340ee3142c34447e9448f3e4e20e82d6',0,NULL);
INSERT INTO "submitted_notebook" VALUES('9927af5652a2478dbc81b155938a5d35','fe146259912544d9a466e2a0aabfffc7','340ee3142c34447e9448f3e4e20e82d6',0,NULL);
CREATE TABLE task_cells (
    id VARCHAR(32) NOT NULL PRIMARY KEY REFERENCES base_cell (id), max_score FLOAT NOT NULL, cell_type VARCHAR(8) NOT NULL
);
COMMIT;
