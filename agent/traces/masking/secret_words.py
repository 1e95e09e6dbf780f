"""What passwords and PINs are called in the major languages, and the words that lead from such a name to its value."""

# In lower case. An ending may follow each, as in "lösenordet" or "şifrem".
PASSWORD_NAMES = (
    *("password", "passphrase", "passcode", "passwort", "kennwort", "wachtwoord"),
    *("passord", "lösenord", "adgangskode", "salasana"),
    *("contraseña", "contrasena", "senha", "palavra-passe", "mot de passe", "mdp", "parola d'ordine"),
    *("hasło", "haslo", "heslo", "jelszó", "jelszav", "şifre", "sifre"),
    *("пароль", "пароля", "паролем", "κωδικό πρόσβασης", "κωδικός πρόσβασης"),
    *("kata sandi", "kata laluan", "mật khẩu", "รหัสผ่าน", "पासवर्ड", "পাসওয়ার্ড", "கடவுச்சொல்"),
    *("كلمة المرور", "كلمة السر", "كلمة مرور", "رمز عبور", "گذرواژه", "پاس ورڈ", "סיסמה", "סיסמא"),
    *("パスワード", "密码", "密碼", "口令", "비밀번호", "비번", "패스워드"),
)
# These have other meanings too, such as "key" or "word", so a field of that name need not hold a password.
LOOSE_PASSWORD_NAMES = ("pw", "clave", "parola", "parolă", "κωδικό", "암호")
# Of what is all digits: PINs, one-time codes and the code on a card.
CODE_NAMES = (
    *("pin", "otp", "verification code", "security code", "access code", "one-time code"),
    *("geheimzahl", "sicherheitscode", "bestätigungscode", "zugangscode"),
    *("nip", "código de verificación", "código de seguridad", "código secreto"),
    *("código de verificação", "código de segurança", "codice di sicurezza", "codice di verifica"),
    *("code secret", "code confidentiel", "code de vérification", "code de sécurité"),
    *("пин", "пін", "код подтверждения", "doğrulama kodu", "पिन", "ओटीपी", "الرقم السري", "رمز التحقق"),
    *("暗証番号", "認証コード", "確認コード", "验证码", "驗證碼", "인증번호"),
)

IS = r"""is|was|ist|lautet|war|es|era|será|est|sera|é|è|är|er|on|jest|je|este|это|είναι|adalah|ialah|là
    |هي|هو|היא|है|হল|হলো"""
TO = r"to|from|auf|zu|von|a|à|por|para|en|par|in|naar|till|til|na|на|menjadi|thành|إلى|الى"
# In the languages that put no space around them.
UNSPACED_IS_OR_TO = r"は|が|を|是|[为為成]了?|은|는|을|를|คือ|เป็น"
BEFORE_A_VALUE = r"le|el|now|still|jetzt|nun|ahora|maintenant|désormais|agora|ora|nu|теперь"
MY = r"my|your|mein|dein|ihr|mi|tu|su|mon|ton|votre|minha|mijn|мой|ваш"
