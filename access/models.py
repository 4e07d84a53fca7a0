from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from access.domain.roles import MACHINES, PEOPLE, Actor, FeedScope, Role


class Account(AbstractBaseUser):
    """A person. Accounts are disabled and never deleted, so a name on the log always means one person."""

    username = models.CharField(max_length=64, unique=True)
    email = models.EmailField(blank=True, help_text="Single sign-on finds the account by this address.")
    role = models.TextField(choices=[(role.value, role.value) for role in PEOPLE])
    is_active = models.BooleanField(default=True)
    open_to = ArrayField(
        models.TextField(),
        default=list,
        help_text="Others who could have taken it for themselves, having made or reset it. Confirming it empties this.",
    )
    session_epoch = models.IntegerField(default=0, help_text="Raised to end its sessions.")

    objects = BaseUserManager()
    USERNAME_FIELD = "username"

    @property
    def actor(self) -> Actor:
        return Actor(self.username, Role(self.role))

    @property
    def possible_users(self) -> set[str]:
        return {self.username, *self.open_to}

    @property
    def has_been_taken_up(self) -> bool:
        """Somebody has used its one-time link, or signed in without it."""
        return self.has_usable_password() or self.last_login is not None

    def get_session_auth_hash(self) -> str:
        """A session from before the account was disabled stays ended when it is enabled again."""
        return f"{super().get_session_auth_hash()}{self.session_epoch or ''}"


class Token(models.Model):
    """An API credential: a person's, which acts as that person, or an agent's or a feed's."""

    name = models.CharField(max_length=64)
    digest = models.TextField(unique=True, help_text="SHA-256 of the secret, which is shown once and never stored.")
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="tokens")
    machine_role = models.TextField(blank=True)
    side = models.TextField(blank=True)
    venue = models.TextField(blank=True)
    source = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.TextField()
    revoked_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.CheckConstraint(
                name="token_is_a_persons_or_a_machines",
                condition=models.Q(account__isnull=False, machine_role="")
                | models.Q(account__isnull=True, machine_role__in=[role.value for role in MACHINES]),
            ),
        )

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"

    @property
    def actor(self) -> Actor:
        if self.account:
            return self.account.actor
        role = Role(self.machine_role)
        scope = FeedScope(self.side, self.venue, self.source) if role is Role.FEED else None
        return Actor(f"{role}:{self.name}", role, scope)
