-- Lets a role run Tieout without being able to alter its history, its triggers or its schema.
-- Run it as the database's owner, after each `tieout migrate`:
--   psql "$OWNER_URL" -v ON_ERROR_STOP=1 -v app=tieout_app -f least-privilege.sql

-- A preview works on temporary tables.
SELECT format('GRANT TEMPORARY ON DATABASE %I TO %I', current_database(), :'app') \gexec

GRANT USAGE ON SCHEMA public TO :"app";
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO :"app";
GRANT USAGE, SELECT, UPDATE ON ALL SEQUENCES IN SCHEMA public TO :"app";
REVOKE INSERT, UPDATE, DELETE ON django_migrations FROM :"app";

SELECT format('REVOKE UPDATE, DELETE ON %s FROM %I', tgrelid::regclass, :'app')
FROM pg_trigger WHERE tgname = 'append_only' \gexec
